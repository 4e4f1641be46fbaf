/*
 * How runs find a jail that has a layer mounted. Its init holds a record lock on a file in the
 * layer. The kernel names the holder to whoever asks, and drops the lock when that process ends.
 * The lock's range carries the facts below. Failure leaves errno set.
 */
#pragma once

#include "base/compiler.h"

#include <sys/stat.h>

struct layer_mark {
    pid_t holder;       /* not above 0 if it is in a pid namespace that this process cannot see */
    off_t top, beneath; /* the overlay's own folder and the host's, by layer_mark_of_folder */
};

/* A path does not do: it can lead elsewhere in the other jail, or in its container. */
off_t layer_mark_of_folder(const struct stat *folder);

MUST_USE int layer_mark_open(const char *layer);

/* It lasts until this process closes `file`, or ends. */
MUST_USE bool layer_mark_set(int file, struct layer_mark mark);

/* Finds one of the marks. Fails with ESRCH if there is none. */
MUST_USE bool layer_mark_find(int file, struct layer_mark *mark);
