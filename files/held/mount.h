/* What the file guard asks of the jail's init, which answers with an errno, or 0. */
#pragma once

#include <limits.h>

/* Below the top of a writable tree. It is read-only in every jail; see held/placing.h. */
#define HELD_PLACING_FOLDER "/.git/hooks"

enum held_order {
    HELD_MOUNT,
    HELD_MOUNT_BENEATH, /* the target is in that folder, beneath its read-only mount */
    HELD_RELEASE,       /* the protected target has gone, and one in its place needs no cover */
    HELD_MAKE_WRITABLE, /* in an inner jail: the copy whose descriptor comes with the order */
};

struct held_mount {
    enum held_order order;
    char source[PATH_MAX]; /* relative to the store */
    char target[PATH_MAX]; /* in the jail */
};
