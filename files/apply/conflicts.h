/* Compares both sides of each change with the baseline, as a three-way merge does. */
#pragma once

#include "base/map.h"
#include "files/apply/changes.h"

/* Sets `conflicts`, `is_hosts_own` and `old_index`. `states` has a host_state for each path. */
void conflicts_find(struct changes *changes, const struct map *states);
