/* Mounts the copies of held files that the file guard asks for. See files/held/run.h. */
#pragma once

#include "files/view.h"

struct held_mounts {
    int store;  /* a mount that the workload cannot reach */
    int socket; /* -1 if nothing is held, or once the guard has gone */
    struct {
        const char *path;
        int fd;
    } beneath[8];
    size_t beneath_count;
};

/* Before an entry is mounted below `root`: keeps a way to what it covers, if the guard needs one.
 */
void held_mounts_keep_beneath(struct held_mounts *mounts, const struct view *view,
                              const struct view_entry *entry, int root);

/* On a thread that can still mount, when the socket is readable. */
void held_mounts_answer(struct held_mounts *mounts, const struct view *view);
