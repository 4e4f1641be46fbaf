/* Warns where git has recorded a held change, since a commit outside would then undo it. */
#pragma once

#include "files/held/index.h"
#include "files/held/sync.h"

/* Adds the absolute paths at which the host is behind the index. */
void held_warning_find(const struct held_copy *copy, const struct held_index *index,
                       const struct held_versions *versions, struct strings *paths);

/* Prints nothing for no paths. */
void held_warning_print(const struct project *project, const struct strings *paths);
