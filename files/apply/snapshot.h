/*
 * A small file or folder, read into memory so that no one can change it while it is judged. No
 * symlink is followed, here or in writing. Failure leaves errno set.
 */
#pragma once

#include "base/buffer.h"

#include <sys/stat.h>

/* A file has this name while it is being written. */
#define SNAPSHOT_TEMPORARY_NAME ".sandy-new-held"

enum {
    SNAPSHOT_MOST_ITEMS = 2000,
    SNAPSHOT_MOST_BYTES = 16 << 20,
};

struct snapshot_item {
    char *path; /* "" for the top, and otherwise "/a/b" */
    mode_t mode;
    struct timespec modified;
    struct span content; /* of a file, or the target of a symlink */
};

/* Sorted by path. It leaves out sockets, FIFOs and devices. */
struct snapshot {
    struct snapshot_item *items;
    size_t count, bytes;
    bool has_left_out;
};

/* Empty if there is nothing; EFBIG beyond the limits. Clear it also after a failure. */
MUST_USE bool snapshot_read(struct snapshot *snapshot, int dir, const char *name);

/* A number that changes when the snapshot would, from times alone. 0 if they cannot tell. */
uint64_t snapshot_stamp(int dir, const char *name);

const struct snapshot_item *snapshot_find(const struct snapshot *snapshot, const char *path);

/* The same, but NULL for a folder. */
const struct snapshot_item *snapshot_file(const struct snapshot *snapshot, const char *path);

/* As git sees files: by type, content and the owner's execute bit. Either may be NULL. */
bool snapshot_same(const struct snapshot_item *a, const struct snapshot_item *b);

/* Two versions of a file or symlink that are not the same. One may be NULL. */
struct snapshot_change {
    const char *path;
    const struct snapshot_item *old, *new;
};

/* Removals come first, since they may make room. Start with `*position` at 0. */
bool snapshot_next_change(const struct snapshot *old, const struct snapshot *new, size_t *position,
                          struct snapshot_change *change);

enum {
    SNAPSHOT_DURABLE = 1,  /* syncs the file before it gets its name */
    SNAPSHOT_IN_PLACE = 2, /* writes into the file that is there, so that mounts of it stay */
};

/* Writes one item of the snapshot of `name`, and the folders on the way. */
MUST_USE bool snapshot_write(int dir, const char *name, const struct snapshot_item *item,
                             unsigned flags);

/* Removes one item; a folder only if it is empty. True if there was none. */
MUST_USE bool snapshot_remove(int dir, const char *name, const struct snapshot_item *item);

void snapshot_clear(struct snapshot *snapshot);

#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_clear)))
