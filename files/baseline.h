/*
 * What the host's side of each change in an overlay was when the run that made it ended. A change
 * conflicts if that side is now anything else, or if no run is known to have made it.
 */
#pragma once

#include "files/changes.h"

/* Forgets changes that are gone. Given when a run started, also records that run's new ones. */
MUST_USE bool baseline_update(const struct layer *layer, const char *workspace,
                              const struct timespec *started, struct error *err);

MUST_USE bool baseline_find_conflicts(struct changes *changes, const struct layer *layer,
                                      struct error *err);
