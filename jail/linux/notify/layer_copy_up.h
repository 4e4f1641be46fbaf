/*
 * An overlay copies a file into its upper folder before it changes it. It refuses that for an owner
 * or a group that the jail has not mapped, and without root a jail can map only one of each. These
 * make such a copy, which then belongs to the user. They read only what the jail sees. Failure
 * leaves errno set.
 */
#pragma once

#include "files/layer/layer.h"
#include "files/view.h"

#include <sys/stat.h>

struct layer_access {
    const struct view_entry *layer;
    int root;     /* of the jail */
    int contexts; /* see init/layer_contexts.h */
};

/* Copies up `path` and the folders above it. With `recursive`, also all that it holds. */
MUST_USE bool layer_copy_up(const struct layer_access *access, const char *path, bool recursive);

/* Like fstatat, but fails with EBUSY where a mount covers the name. */
MUST_USE bool layer_examine(int folder, const char *name, struct stat *status);

enum {
    LAYER_DEEPEST = 200, /* each level takes two descriptors */
    LAYER_TEMPORARY_NAME_SIZE = 32,
};

void layer_temporary_name(char name[LAYER_TEMPORARY_NAME_SIZE]);
