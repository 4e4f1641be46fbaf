#include "cli/commands.h"

#include "base/list.h"
#include "cli/arguments.h"
#include "supervisor/exit_status.h"
#include "supervisor/run.h"

#include <stdio.h>

static int print_help(void)
{
    printf("Usage: sandy-net run [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
           "       sandy-net run [OPTIONS] -c STRING\n"
           "\n"
           "Runs a command in a jail whose only way out is a filtering proxy. With no\n"
           "command it starts $SHELL. With no rule there is no network. A rule looks like\n"
           "example.test, *.example.test, example.test:443 or 203.0.113.0/24.\n");
    arguments_print_options();
    return EXIT_SUCCESS;
}

static bool build_command(const struct arguments *arguments, struct strings *command)
{
    const char *shell = getenv("SHELL");
    if (arguments->shell_text && !(strings_add(command, "/bin/sh") && strings_add(command, "-c") &&
                                   strings_add(command, arguments->shell_text)))
        return false;
    for (char **word = arguments->rest; *word; word++)
        if (!strings_add(command, *word))
            return false;
    return command->count || strings_add(command, shell && *shell ? shell : "/bin/sh");
}

int command_run(char **words)
{
    struct config config = {0};
    struct arguments arguments;
    struct project project;
    AUTO_STRINGS struct strings command = {0};
    struct error err = {.text = "out of memory"};
    int status = EXIT_REFUSED;
    bool parsed =
        config_add_environment(&config, &err) && arguments_parse(words, &config, &arguments, &err);
    if (parsed && arguments.wants_help)
        status = print_help();
    else if (parsed && project_locate(&project, &err) && build_command(&arguments, &command))
        status = supervisor_run(&config, &project, command.items);
    else
        notice("%s", err.text);
    config_clear(&config);
    return status;
}
