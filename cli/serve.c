#include "cli/commands.h"

#include "base/exit_status.h"
#include "cli/serve/loop.h"
#include "jail/delegation_socket.h"

#include <unistd.h>

/* ssh starts its command in the home folder, and a workspace must hold the working directory. */
static bool enter_workspace(struct config *given, struct error *err)
{
    const char *chosen = config_value(given, OPTION_WORKSPACE);
    struct project here;
    char path[PATH_MAX];
    char workspace[PATH_MAX];
    if (!chosen)
        return true;
    if (!project_locate(&here, NULL, err) || !project_absolute_path(&here, chosen, path, err))
        return fail_within(err, "--workspace");
    if (!realpath(path, workspace) ||
        (!path_is_within(here.directory, workspace) && chdir(workspace) < 0))
        return fail_errno(err, "--workspace %s", chosen);
    return config_add(given, OPTION_WORKSPACE, span_of(workspace), "--workspace", err);
}

static bool check_invocation(const struct invocation *invocation, struct error *err)
{
    if (*invocation->rest || invocation->shell_text)
        return fail(err, "serve takes no command; send it as an exec request on standard input");
    return !config_value(&invocation->config, OPTION_KEEP_FD) ||
           fail(err, "keepFds is not available with serve, whose commands get only their streams");
}

static int serve_or_advise(const struct invocation *invocation)
{
    int status = serve_loop(invocation);
    if (status == EXIT_REFUSED && access(JAIL_MARK, F_OK) == 0)
        notice("this is inside a jail already, where serve cannot make another. With --delegate on "
               "the outer one, `sandy-net run` can");
    return status;
}

static int serve(const struct invocation *invocation)
{
    struct error err;
    return check_invocation(invocation, &err) ? serve_or_advise(invocation)
                                              : command_status(false, &err);
}

const struct command command_serve = {
    .name = "serve",
    .summary = "keep a jail for a program, driven by JSON-RPC",
    .usage =
        "Usage: sandy-net serve [OPTIONS]\n"
        "\n"
        "Starts a jail, and takes JSON-RPC 2.0 requests for it on standard input, one a line:\n"
        "  {\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"exec\",\"params\":{\"command\":\"make\"}}\n"
        "The jail ends when the input does. The default level is private.\n",
    .settings = SETTINGS_TO_OBEY,
    .run = serve,
    .default_level = "private",
    .prepare = enter_workspace,
};
