/* Runs one PAC script for one question, in a process that can only talk on its channel. */
#pragma once

#include "jail/linux/pac/engine.h"

enum {
    PAC_SCRIPT_CHANNEL = 0,
    PAC_SCRIPT_MOST_BYTES_IN_USE = 128 << 20,
};

_Noreturn void pac_script_run(const struct duktape *engine);

/* Tells the proxy, and exits. A signal handler may call it. */
_Noreturn void pac_script_fail(const char *why);
