/* What one running jail sees of the store. Failure leaves errno set. */
#pragma once

#include "files/held/store.h"

struct held_view {
    const struct held_store *store;
    int jail_root, mounts; /* borrowed; `mounts` is the socket of held/mount.h */
};

/* The jail's version of `root`, as a source for the following. Returns `source`. */
char *held_view_name_copy(const char *root, char *source);

/* A source is relative to the store, and a target is a path in the jail. */
bool held_view_is_source(const struct held_view *view, const char *source, int fd);
bool held_view_shows(const struct held_view *view, const char *source, const char *target);
MUST_USE bool held_view_mount(const struct held_view *view, const char *source, const char *target);

/* For a target in HELD_PLACING_FOLDER. The jail sees it only once that file is moved out. */
MUST_USE bool held_view_mount_beneath(const struct held_view *view, const char *source,
                                      const char *target);

/* Has init no longer cover what appears at a protected path. */
MUST_USE bool held_view_release(const struct held_view *view, const char *target);
