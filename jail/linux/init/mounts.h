/* Builds the jail's file tree from its view, and moves this process into it. */
#pragma once

#include "jail/linux/init/held_mounts.h"
#include "jail/linux/init/plan.h"

/* Fills in `held`, but for its socket. */
MUST_USE bool mounts_build(const struct init_plan *plan, struct held_mounts *held,
                           struct error *err);
