/*
 * What git's index has at one held path. The jail and the host share the index, although each has
 * its own files there. Paths in here are those of the held path's snapshot.
 */
#pragma once

#include "base/map.h"
#include "files/apply/snapshot.h"
#include "files/git/repository.h"

struct held_index {
    struct git_repository repository;
    const char *relative; /* the held path, in the work tree */
    int folder;
    struct stat status;
    struct buffer content;
    struct map entries;
    size_t hash_bytes;
};

/* Borrows `root`. False if there is no index, or it cannot be read. Close it either way. */
MUST_USE bool held_index_open(struct held_index *index, const char *root);
void held_index_close(struct held_index *index);

#define AUTO_HELD_INDEX __attribute__((cleanup(held_index_close)))

/* As snapshot_stamp, for the index that `root` belongs to. */
uint64_t held_index_stamp(const char *root);

bool held_index_lists(const struct held_index *index, const char *path);

/* Whether it has exactly that version, without a conflict. NULL stands for none. */
bool held_index_has(const struct held_index *index, const char *path,
                    const struct snapshot_item *item);

/*
 * Some git commands take a file for changed if its inode or times differ from the index. This
 * records those of the unchanged files of `name`, as `git status` would.
 */
void held_index_refresh(struct held_index *index, int dir, const char *name);
