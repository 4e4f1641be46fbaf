/* Reads the text of /proc/PID/mountinfo. */
#pragma once

#include "base/path.h"
#include "base/text.h"

struct mount_row {
    uint64_t id, parent;
    dev_t device;
    char root[PATH_MAX];  /* the folder of the file system that the mount shows */
    char point[PATH_MAX]; /* where it does so, from the root of that process */
};

/* Takes the next row off `rest`, and skips those whose paths do not fit. False at the end. */
MUST_USE bool mount_table_next(struct span *rest, struct mount_row *row);

MUST_USE bool mount_table_find(struct span table, uint64_t id, struct mount_row *row);
