/* The process that becomes a call's command. */
#pragma once

#include "jail/linux/init/call_request.h"

/* Makes a terminal the request's three streams. Returns its master side, or -1 with errno set. */
MUST_USE int call_command_open_terminal(struct call_request *request);

struct call_failure {
    struct error error;
    bool is_announced; /* on the command's own standard error */
};

/* `failures` gets one of those if the command does not start, and is closed if it does. */
_Noreturn void call_command_become(const struct init_plan *plan, const struct call_request *request,
                                   int failures);
