/* The jail's own folder, in the place of the /tmp and /run that it has on Linux, and its variables.
 */
#pragma once

#include "jail/darwin/profile.h"

/* Makes the folder, with the trust stores and the wrappers of ssh in it. */
MUST_USE bool scratch_make(char path[PATH_MAX], const struct plan *plan, struct error *err);

/* The plan's environment, pointed at that folder, the project's caches, and the proxy. */
MUST_USE bool scratch_environment(const struct plan *plan, const struct seatbelt_run *run,
                                  const char *token, struct strings *environment);
