/*
 * The sweep knows a repository only if one folder holds all of it. A layer and the host can each
 * hold a part, and an earlier apply can have brought the host's.
 */
#pragma once

#include "files/apply/changes.h"

/* Whether the change would give git hooks or a configuration that no sweep has seen. */
bool repository_parts_arm(const struct changes *changes, const struct change *change);
