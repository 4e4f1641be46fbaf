/* Finds out whether a process of the jail can still write a file that it has opened. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

#include <sys/types.h>

/* What is open at one moment; it is read on first need. Set `root`, the jail's, in a zeroed one. */
struct open_writers {
    int root;
    bool is_listed;
    struct map links; /* by device and inode */
    pid_t mapper;
    struct buffer maps; /* of that thread */
};

/* Where a file was last seen open, below the jail's root. Empty at first. */
struct open_writer {
    char link[48];
};

/* `path` is the jail's. `opener` is a thread as the host sees it. */
bool open_writers_find(struct open_writers *writers, const char *path, pid_t opener,
                       struct open_writer *last);

void open_writers_clear(struct open_writers *writers);
