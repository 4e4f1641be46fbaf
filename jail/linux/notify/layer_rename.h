/*
 * An overlay without root cannot rename a folder that the host has too: the call fails with EXDEV,
 * and few programs but `mv` then copy. So the folder is first replaced with an equal one that only
 * the layer has. The rename itself stays the workload's own call.
 */
#pragma once

#include "jail/linux/notify/layer_copy_up.h"

/* If this fails, the jail sees what it saw before. No mount may lie below `path`. */
void layer_make_renamable(const struct layer_access *access, const char *path);
