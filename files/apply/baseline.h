/*
 * For each path in a layer, what the host had there when a jail first touched it. That is taken
 * after the run, from the host as it is then, wherever the listing from the run's start shows that
 * the host has not changed since. Anywhere else it is unknown, and the change conflicts.
 */
#pragma once

#include "files/apply/changes.h"

/*
 * Before each run on the layer, while nothing is mounted on it. Lists the host folder, and drops
 * copies that would hide a later version of the host's. Without this, the run's changes conflict.
 */
MUST_USE bool baseline_begin(const struct layer *layer, const struct project *project,
                             struct error *err);

/* After a run, and after applying a part. If a kill prevents it, the next call here makes up. */
MUST_USE bool baseline_update(const struct layer *layer, const char *workspace, struct error *err);

/*
 * Marks the changes that conflict, and removes those that the host made and the jail did not. It
 * stores nothing in a layer that is not locked, since that one's run may go on.
 */
MUST_USE bool baseline_find_conflicts(struct changes *changes, const struct layer *layer,
                                      struct error *err);
