/* The steps that a shell's start-up file and prompt call. `dialect` is "sh" or "fish". */
#pragma once

#include "environment/session/state.h"

/* Says, once for each change, that an input is no longer what the shell has loaded. */
MUST_USE bool reload_offer(const struct session_state *state, struct error *err);

/* Prints commands that put back what the user's start-up files have overridden. */
MUST_USE bool reload_restore(const struct session_state *state, const struct strings *present,
                             const char *dialect, struct error *err);

/* Evaluates anew, and prints commands that take the shell from the old variables to the new. */
MUST_USE bool reload_renew(struct session_state *state, const struct jail_settings *settings,
                           const struct strings *present, const char *dialect, struct error *err);
