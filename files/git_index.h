/* Reads the entries of git's index (gitformat-index), whose bytes a workload may have chosen. */
#pragma once

#include "base/text.h"

struct git_index_entry {
    const char *path;
    uint32_t mode;
    uint32_t flags; /* the stage, assume-valid, skip-worktree and intent-to-add */
    struct span object;
};

typedef void git_index_visitor(const struct git_index_entry *entry, void *context);

/* Versions 2 to 4, with SHA-1 or SHA-256. Visits nothing if the index is split or malformed. */
MUST_USE bool git_index_read(struct span index, git_index_visitor *visit, void *context);
