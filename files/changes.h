/* What an overlay's upper folder would change in the workspace. No symlink is ever followed. */
#pragma once

#include "files/layer.h"

#include <sys/stat.h>

enum change_kind {
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
};

struct change {
    enum change_kind kind;
    char *path;                /* relative to the workspace */
    mode_t old_mode, new_mode; /* 0 where there is nothing */
    ino_t old_inode;
    struct timespec old_time; /* of its last change */
    bool conflicts;           /* see baseline.h */
};

/* In an order in which they can be applied. */
struct changes {
    int upper, workspace;
    struct change *items;
    size_t count;
};

/* Clear the list also after a failure. */
MUST_USE bool changes_read(struct changes *changes, const struct layer *layer,
                           const char *workspace, struct error *err);

/*
 * Makes one change. It leaves the layer alone and replaces files whole, so after a crash the
 * changes that are left can simply be read and made again.
 */
MUST_USE bool changes_apply(const struct changes *changes, const struct change *change,
                            struct error *err);

/* Opens a regular file of either side for reading; -1 with errno set otherwise. */
MUST_USE int changes_open(int side, const char *path);

void changes_clear(struct changes *changes);
