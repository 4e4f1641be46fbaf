/* Brings what the user has changed in their own settings into the jail's copy of them. */
#pragma once

#include "files/agent/plan.h"
#include "files/agent/store.h"

/* Where both have changed, the user wins, and is told where the jail's version is kept. */
MUST_USE bool agent_copy_settings(const struct agent_store *store, const struct agent_plan *plan,
                                  struct error *err);

/* Changes one file of the copy `name`, and removes the folders that this leaves empty. */
MUST_USE bool agent_copy_change(int dir, const char *name, struct snapshot_change change,
                                unsigned flags);
