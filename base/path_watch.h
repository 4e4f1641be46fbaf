/*
 * Notices when something appears at one of many paths, and costs nothing while nothing does. It
 * watches every folder on the way to each, so a folder that is replaced is noticed too. Below a
 * folder that cannot be watched, it looks at each tick.
 */
#pragma once

#include "base/map.h"

enum {
    /* Closing a watch takes the kernel milliseconds, which a short run should not pay. */
    PATH_WATCH_START_MS = 25,
    PATH_WATCH_TICK_MS = 500,
};

/* Set the fields above the gap, and the rest to zero. */
struct path_watch {
    int source; /* of system_watch_open, or -1; after a change, call path_watch_check_all */
    size_t count;
    void *context;
    /* An absolute path, whose last name may be a glob. NULL leaves that index out. */
    const char *(*path_at)(void *context, size_t index);
    /* Looks at what is there now. True asks for another look at the next tick. */
    bool (*check)(void *context, size_t index);
    /* Unless NULL, writes where a folder is now into PATH_MAX bytes, and returns them. */
    const char *(*locate)(void *context, const char *folder, char *out);

    bool needs_tick;
    struct watched_path *root;
    struct map by_path, by_id;
};

/* Sets the watches, and checks every path. Call this first. */
void path_watch_check_all(struct path_watch *watch);

/* Takes what system_watch_read gave. Events of watches that others have set are passed over. */
void path_watch_handle(struct path_watch *watch, struct span events);

/* Call every PATH_WATCH_TICK_MS while `needs_tick` is set. */
void path_watch_tick(struct path_watch *watch);

void path_watch_clear(struct path_watch *watch);
