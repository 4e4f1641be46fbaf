#include "cli/commands.h"

#include "base/list.h"
#include "supervisor/exit_status.h"
#include "supervisor/run.h"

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

static int run(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings command = {0};
    if (build_command(invocation, &command))
        return supervisor_run(&invocation->config, &invocation->project, command.items);
    notice("out of memory");
    return EXIT_REFUSED;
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
    .run = run,
};
