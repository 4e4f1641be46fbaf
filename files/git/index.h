/* Reads the entries of git's index (gitformat-index), whose bytes a workload may have chosen. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

enum {
    GIT_INDEX_STAGE = 0x3000 /* in `flags`; set in a conflict */
};

struct git_index_entry {
    const char *path;
    uint32_t mode;
    uint32_t flags; /* the stage, assume-valid, skip-worktree and intent-to-add */
    struct span object;
    const char *start; /* of its bytes */
};

typedef void git_index_visitor(const struct git_index_entry *entry, void *context);

/* Versions 2 to 4, with SHA-1 or SHA-256. Visits nothing if the index is split or malformed. */
MUST_USE bool git_index_read(struct span index, git_index_visitor *visit, void *context);

/* Records a file's times, inode, owner and size in the entry at `start`. False if it had them. */
bool git_index_set_status(char *start, const struct stat *status);

/* After that, for the whole index. */
void git_index_update_checksum(char *index, size_t length, size_t hash_bytes);
