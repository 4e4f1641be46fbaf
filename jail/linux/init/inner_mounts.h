/* Narrows an inner jail's copy of the mounts around it, and its copy of the view. */
#pragma once

#include "jail/linux/init/plan.h"
#include "jail/linux/init/remount_watch.h"

/*
 * Applies the plan's layers from `first_own` on, and resolves the symlinks in their paths. `covers`
 * gets all that any layer hides or protects, for remount_watch_start.
 */
MUST_USE bool inner_mounts_build(struct init_plan *plan, size_t first_own, struct view *covers,
                                 struct error *err);

/* For an entry of those. */
enum cover inner_mounts_cover(int sources, const struct view *covers, size_t index, int target);
