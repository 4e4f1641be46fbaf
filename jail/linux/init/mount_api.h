/*
 * Mounts as descriptors (Linux 5.12). A mount gets its flags before it is attached, so nothing is
 * ever briefly writable, and no path is followed through a symlink. Failure leaves errno set.
 */
#pragma once

#include "base/compiler.h"

enum {
    MOUNT_WRITABLE = 0,
    MOUNT_READ_ONLY = 1,
    MOUNT_WITH_DEVICES = 2,
};

/* An O_PATH descriptor for `path` below `dir`, or for the link itself if it ends in one. */
MUST_USE int mount_open(int dir, const char *path);

/* After a failure: whether the path leads to nothing, or through a symlink. */
bool mount_path_is_missing(void);

/* A copy of the tree at `fd`, with all mounts below it, never setuid. */
MUST_USE int mount_clone(int fd, unsigned flags);

/* The same, but each mount keeps just the flags that it has. */
MUST_USE int mount_copy_tree(int fd);

/* Like mount_clone, for a path. */
MUST_USE int mount_clone_path(int dir, const char *path, unsigned flags);

/* A copy of that one mount, as it is, and without those below it. */
MUST_USE int mount_clone_alone(int fd);

/* For mount_forget_names; `fd` is the top of a mount. It keeps the file system alive. */
MUST_USE int mount_open_context(int fd);

/*
 * An overlay remembers what it has looked up, whatever happens beneath it. This makes it forget all
 * that is not in use. Outside the jail, the user has the capability that it takes.
 */
MUST_USE bool mount_forget_names(int context);

/* A new file system. `options` holds keys and values in turn, then NULL; "" is a flag's value. */
MUST_USE int mount_new(const char *type, const char *const *options, unsigned flags);

MUST_USE bool mount_attach(int mount, int target);

/* A read-only copy of the tree at `fd`, which goes on getting what is mounted in the original. */
MUST_USE int mount_follow_read_only(int fd);

/* Makes a mount and all below it read-only, and changes nothing else. */
MUST_USE bool mount_seal_tree(int mount);

/* For this one mount. Its copies in other namespaces stay as they are. */
MUST_USE bool mount_make_writable(int mount);

/* Makes this one mount read-only, but not those below it. */
MUST_USE bool mount_seal(int mount);
