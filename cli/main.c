#include "cli/arguments.h"

#include "base/closed_streams.h"
#include "base/exit_status.h"
#include "cli/conceal.h"
#include "cli/delegated_run.h"
#include "cli/settings.h"
#include "conf/values.h"
#include "environment/session/steps.h"
#include "files/entered.h"
#include "guard/process.h"
#include "jail/container/runner.h"
#include "jail/jail.h"
#include "jail/pac_process.h"
#include "jail/wasi/unjailed_init.h"
#include "supervisor/abort_handler.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void print_usage(FILE *out)
{
    fprintf(out, "Usage: sandy-net COMMAND [OPTIONS]\n\n");
    for (size_t i = 0; all_commands[i]; i++)
        fprintf(out, "  %-10s %s\n", all_commands[i]->name, all_commands[i]->summary);
    fprintf(out, "\nsandy-net COMMAND --help lists a command's options.\n");
}

/* Before anything is opened that could get that number. */
static bool check_control_fd(const struct config *given, struct error *err)
{
    int fd = (int)value_number(config_value(given, OPTION_CONTROL_FD));
    return !fd || (fd > STDERR_FILENO && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0) ||
           fail(err, "--control-fd %d: not an open descriptor above 2", fd);
}

/* `private` needs mounts, and a default may only give way to a stricter one. */
static const char *default_level_of(const struct command *command)
{
    return command->default_level && !jail_backend()->files.can_mount ? "paranoid"
                                                                      : command->default_level;
}

static int invoke(const struct command *command, char **words)
{
    struct invocation invocation = {.arguments = *words,
                                    .default_level = default_level_of(command)};
    for (char **word = words; *word && *word == invocation.arguments + invocation.arguments_length;
         word++)
        invocation.arguments_length += strlen(*word) + 1;
    struct error err;
    int status = EXIT_REFUSED;
    int supervisor = -1;
    bool parsed =
        (command->settings == SETTINGS_UNUSED || config_add_environment(&invocation.given, &err)) &&
        arguments_parse(command, words, &invocation, &err);
    if (parsed && invocation.wants_help) {
        arguments_print_help(command);
        status = EXIT_SUCCESS;
    } else if (parsed && command == &command_run && (supervisor = delegated_run_connect()) >= 0) {
        status = project_locate(&invocation.project,
                                config_value(&invocation.given, OPTION_WORKSPACE), &err)
                     ? delegated_run(&invocation, supervisor)
                     : command_status(false, &err);
    } else if (parsed && check_control_fd(&invocation.given, &err) &&
               (!command->prepare || command->prepare(&invocation.given, &err)) &&
               project_locate(&invocation.project,
                              config_value(&invocation.given, OPTION_WORKSPACE), &err) &&
               settings_load(command, &invocation, &err)) {
        status = command->run(&invocation);
    } else {
        if (command == &command_check)
            conceal_text(&invocation.given, err.text);
        notice("%s", err.text);
    }
    if (parsed && command == &command_run && supervisor < 0 && status == EXIT_REFUSED)
        delegated_run_advise();
    config_clear(&invocation.given);
    config_clear(&invocation.config);
    return status;
}

int main(int argc, char **argv)
{
    system_share_one_heap();
    if (!closed_streams_fill()) {
        notice("cannot put /dev/null in the place of a closed standard stream");
        return EXIT_REFUSED;
    }
    abort_handler_cover_json();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_REFUSED;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], JAIL_ENTRY_WORD))
        return jail_enter(argv + 2);
    if (!strcmp(argv[1], ENTERED_WORD))
        return steps_main(argv + 2);
    if (!strcmp(argv[1], GUARD_ENTRY_WORD))
        guard_main();
    if (!strcmp(argv[1], RUNNER_ENTRY_WORD))
        runner_main();
    if (!strcmp(argv[1], UNJAILED_ENTRY_WORD))
        unjailed_init_main();
    if (!strcmp(argv[1], PAC_ENTRY_WORD))
        pac_process_main();
    if (!strcmp(argv[1], "--version")) {
        printf("sandy-net %s\n", SANDY_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; all_commands[i]; i++)
        if (!strcmp(argv[1], all_commands[i]->name))
            return invoke(all_commands[i], argv + 2);
    notice("unknown command '%s'; see sandy-net --help", argv[1]);
    return EXIT_REFUSED;
}
