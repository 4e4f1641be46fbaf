/* Starts an interactive shell, with the user's start-up files and then the jail's prompt. */
#pragma once

#include "environment/session/state.h"

/* The chosen shell, else $SHELL, else one that the jail has. `chosen` may be empty. */
const char *shell_choose(const char *chosen, const struct strings *variables);

/* Writes the state and the start-up files, and gives the command line and its variables. */
MUST_USE bool shell_prepare(const char *shell, struct session_state *state, struct strings *words,
                            struct strings *variables, struct error *err);
