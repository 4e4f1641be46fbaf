/* Builds the jail's file tree from its view, and moves this process into it. */
#pragma once

#include "jail/linux/init/plan.h"

/* `held_store` gets a mount for held_mounts.h, or -1. */
MUST_USE bool mounts_build(const struct init_plan *plan, int *held_store, struct error *err);
