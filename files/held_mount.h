/* What the file guard asks of the jail's init, which answers with an errno, or 0. */
#pragma once

#include <limits.h>

struct held_mount {
    char source[PATH_MAX]; /* relative to the store */
    char target[PATH_MAX]; /* in the jail */
};
