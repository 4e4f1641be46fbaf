/*
 * Notices when what has been read of a log is no longer there. The chain of hashes cannot: it is
 * checked only once, and shows neither a cut at the end nor hashes that were computed anew.
 */
#pragma once

#include "review/read/source.h"

/* A zeroed one watches nothing. */
struct log_watch {
    struct watched_file **files;
    size_t count, turn;
    bool has_stream; /* some log is a pipe or the standard input, and cannot be read again */
    bool failed;     /* some file is not watched, for want of memory or descriptors */
};

enum log_change {
    LOG_UNCHANGED,
    LOG_ROTATED_AWAY, /* or an older file has gone in another way, which the chain then shows */
    LOG_EDITED,
    LOG_CUT,
    LOG_REPLACED,
    LOG_REMOVED,
};

/* To be told of all bytes as they are read. The watch must not move. */
struct read_observer log_watch_observer(struct log_watch *watch);

/*
 * Compares a bounded number of bytes, so an edit in a large file takes several calls to be found.
 * After a change, `path` names the file.
 */
enum log_change log_watch_check(struct log_watch *watch, char path[PATH_MAX]);

void log_watch_clear(struct log_watch *watch);
