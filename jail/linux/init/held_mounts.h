/* Mounts the copies of held files that the file guard asks for. See files/held/run.h. */
#pragma once

#include "files/view.h"

#include <sys/types.h>

struct held_mounts {
    int store;  /* a mount that the workload cannot reach */
    int socket; /* -1 if nothing is held, or once the guard has gone */
    struct {
        const char *path;
        int fd;
    } beneath[8];
    size_t beneath_count;
    struct inner_init {
        pid_t pid;
        bool may_split; /* see inner_order.h */
    } * inner;
    size_t inner_count;
};

/* Before an entry is mounted below `root`: keeps a way to what it covers, if the guard needs one.
 */
void held_mounts_keep_beneath(struct held_mounts *mounts, const struct view *view,
                              const struct view_entry *entry, int root);

/* On a thread that can still mount, when the socket is readable. */
void held_mounts_answer(struct held_mounts *mounts, const struct view *view);

/* Before an inner jail is forked, and after. Mounts reach those too, so they take more care. */
MUST_USE bool held_mounts_reserve_inner(struct held_mounts *mounts);
void held_mounts_add_inner(struct held_mounts *mounts, pid_t pid, bool may_split);

/* Whether a covered file waits in the placing folder. A tree that is split now would miss its
 * cover. */
bool held_mounts_is_placing(const struct held_mounts *mounts);
