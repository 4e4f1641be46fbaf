/*
 * Follows a path as another process would, from that process's root. The kernel can do so only for
 * absolute paths that stay out of /proc. Failure leaves errno set.
 */
#pragma once

#include "base/path.h"

/* Borrowed descriptors. */
struct walk_start {
    int root;
    int folder;   /* for a relative path */
    int own_proc; /* what /proc/self stands for; with -1, every link in /proc fails with ELOOP */
};

/* O_PATH descriptors. At least one of the two is open. */
struct walk_end {
    int folder; /* -1 if the path ends in ".", ".." or a link in /proc, and so in no name */
    int file;   /* -1 if the folder has no such name */
    char name[NAME_MAX + 1];
};

/* `end` needs walk_end_close also after a failure. */
MUST_USE bool path_walk(struct walk_start start, const char *path, bool follow,
                        struct walk_end *end);

void walk_end_close(struct walk_end *end);

#define AUTO_WALK_END __attribute__((cleanup(walk_end_close)))
#define WALK_END_CLOSED ((struct walk_end){.folder = -1, .file = -1})
