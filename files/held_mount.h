/* What the file guard asks of the jail's init, which answers with an errno, or 0. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Below the top of a writable tree. It is read-only in every jail; see held_placing.h. */
#define HELD_PLACING_FOLDER "/.git/hooks"

struct held_mount {
    char source[PATH_MAX]; /* relative to the store */
    char target[PATH_MAX]; /* in the jail */
    bool is_beneath;       /* the target is in that folder, beneath its read-only mount */
};
