#include "cli/commands.h"

#include "supervisor/exit_status.h"

#include <stdio.h>

const struct command *const all_commands[] = {
    &command_run,       &command_proxy,   &command_init, &command_trust,
    &command_check,     &command_explain, &command_ps,   &command_exec,
    &command_stop,      &command_allow,   &command_deny, &command_publish,
    &command_host_port, &command_reload,  &command_ask,  &command_diff,
    &command_apply,     &command_discard, &command_log,  &command_learn,
    &command_report,    &command_ui,      &command_ca,   &command_doctor,
    &command_profile,   &command_connect, NULL,
};

int command_status(bool fine, const struct error *err)
{
    if (!fine)
        notice("%s", err->text);
    return fine ? EXIT_SUCCESS : EXIT_REFUSED;
}

void command_print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(value);
}

bool command_flush_output(struct error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || fail_errno(err, "cannot write the output");
}
