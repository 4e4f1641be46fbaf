/* Becoming the user's command. */
#pragma once

#include "jail/wasi/module.h"

/* Returns only on failure, with the status to exit with: 126 or 127. */
MUST_USE int command_try(char *const *command, struct error *err);

/* If that fails, says why, and exits with 126 or 127. */
_Noreturn void command_replace_process(char *const *command);

/* If that plan names a runtime, commands are modules for it from now on. */
void command_use_runtime(const struct wasi_plan *plan);
