/*
 * An overlay cannot copy up a folder of another group, and nobody can do that for it while a
 * program is in that folder. In a project that a group shares, that is every folder. So --overlay
 * makes them in the upper folder beforehand, from the top down as far as they have another group.
 */
#pragma once

#include "files/layer/layer.h"

/* Both need the layer unmounted. What they cannot do is left to jail/linux/notify/layer_calls.h. */
void layer_groups_add_folders(const struct layer *layer, const char *lower);
void layer_groups_remove_unused(const struct layer *layer, const char *lower);
