/* The commands that run something in a jail: a new one, or one that is running. */
#include "cli/commands.h"

#include "base/base64.h"
#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/client.h"
#include "cli/detach.h"
#include "jail/jail.h"
#include "supervisor/run.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool build_command(const struct invocation *invocation, struct strings *command)
{
    const char *shell = getenv("SHELL");
    if (invocation->shell_text && !(strings_add(command, "/bin/sh") && strings_add(command, "-c") &&
                                    strings_add(command, invocation->shell_text)))
        return false;
    for (char **word = invocation->rest; *word; word++)
        if (!strings_add(command, *word))
            return false;
    return command->count || strings_add(command, shell && *shell ? shell : "/bin/sh");
}

static void prepare_project(const struct invocation *invocation)
{
    const struct project *project = &invocation->project;
    if (project->has_directory_overlay && !config_flag(&invocation->config, OPTION_QUIET))
        notice("this folder has an overlay of its own, so the workspace is not the repository's "
               "root\n  Run `sandy-net apply` or `sandy-net discard` here to change that.");
    /* Only `prune` needs this, and the run says so itself if it cannot write its state. */
    (void)!project_make_state_folder(project, project->workspace, &(struct error){0});
}

static int run(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings command = {0};
    if (!build_command(invocation, &command)) {
        notice("out of memory");
        return EXIT_REFUSED;
    }
    prepare_project(invocation);
    struct sources sources = {.project = &invocation->project, .given = &invocation->given};
    struct run_request request = {
        &invocation->config,          &sources, command.items, invocation->arguments,
        invocation->arguments_length, -1};
    int status;
    if (config_flag(&invocation->config, OPTION_DETACH) &&
        !detach(invocation, &request.launched, &status))
        return status;
    return supervisor_run(&request);
}

const struct command command_run = {
    .name = "run",
    .summary = "run a command in a jail",
    .usage = "Usage: sandy-net run [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
             "       sandy-net run [OPTIONS] -c STRING\n"
             "\n"
             "Runs a command in a jail whose only way out is a filtering proxy. With no\n"
             "command it starts $SHELL. With no rule there is no network. A rule looks like\n"
             "example.test, *.example.test, example.test:443 or 203.0.113.0/24.\n",
    .settings = SETTINGS_TO_OBEY,
    .takes_command = true,
    .run = run,
};

/* The jail remembers them, so that `ask` can refuse to use one. */
static json_t *own_terminals(void)
{
    json_t *devices = json_array();
    struct stat status;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd) && fstat(fd, &status) == 0)
            json_array_append_new(devices, json_integer((json_int_t)status.st_rdev));
    return devices;
}

static bool disguise_word(int fd, char *word, struct error *err)
{
    AUTO_BUFFER struct buffer encoded = {.limit = 120 * 1024};
    AUTO_BUFFER struct buffer disguised = {0};
    base64_encode(span_of(word), &encoded);
    if (encoded.failed)
        return fail(err, "an argument is too long to be searched for the jail's secrets");
    json_auto_t *reply = client_call(fd,
                                     json_pack("{s:s,s:s%}", "op", "disguise", "value",
                                               buffer_span(&encoded).data, buffer_length(&encoded)),
                                     err);
    if (!reply)
        return false;
    if (!base64_decode(span_of(client_text(reply, "value")), &disguised) ||
        buffer_length(&disguised) != strlen(word))
        return fail(err, "the jail has not searched the arguments for its secrets");
    memcpy(word, buffer_span(&disguised).data, buffer_length(&disguised));
    return true;
}

static bool disguise_secrets(int fd, const struct strings *command, struct error *err)
{
    json_auto_t *status = client_call(fd, json_pack("{s:s}", "op", "status"), err);
    for (size_t i = 0; json_integer_value(json_object_get(status, "secrets")) && i < command->count;
         i++)
        if (!disguise_word(fd, command->items[i], err))
            return false;
    return status;
}

static int exec(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings command = {0};
    struct error err = {.text = "out of memory"};
    AUTO_CLOSE int fd = build_command(invocation, &command) ? client_connect(invocation, &err) : -1;
    char name[256];
    json_auto_t *reply =
        fd < 0 || !disguise_secrets(fd, &command, &err)
            ? NULL
            : client_call(fd,
                          json_pack("{s:s,s:o,s:s}", "op", "exec", "terminals", own_terminals(),
                                    "value",
                                    text_escape(name, sizeof name, command.items[0],
                                                strlen(command.items[0]))),
                          &err);
    int status;
    return reply && jail_exec_command(fd, invocation->project.directory, command.items, &status,
                                      &err)
               ? status
               : command_status(false, &err);
}

const struct command command_exec = {
    .name = "exec",
    .summary = "run a command in a running jail",
    .usage = "Usage: sandy-net exec [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
             "       sandy-net exec [OPTIONS] -c STRING\n"
             "\n"
             "The command gets the jail's confinement and environment, and your streams.\n",
    .takes_command = true,
    .run = exec,
};
