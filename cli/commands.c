#include "cli/commands.h"

#include "supervisor/exit_status.h"

#include <stdio.h>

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
