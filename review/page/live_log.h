/*
 * Keeps the overview of `sandy-net ui` equal to the logs. It reads in short steps, so that a
 * question is never kept waiting, and starts again when what it has read changes.
 */
#pragma once

#include "review/page/log_watch.h"
#include "review/page/overview.h"

#include <jansson.h>

/* Adds the logs and the filters to an empty reader. */
struct log_opener {
    bool (*open)(const void *owner, struct reader *reader, struct error *err);
    const void *owner;
};

/* One pass over the logs. */
struct log_pass {
    struct reader reader;
    struct log_watch watch;
    struct overview *overview; /* in the main pass */
    struct activity *activity; /* in a pass for one run whose details the overview has dropped */
    char run[64];
    bool is_behind;
};

/* Set `opener`, and zero the rest. */
struct live_log {
    struct log_opener opener;
    struct log_pass *main, *for_runs[3]; /* the latest first */
    struct strings jail_logs;            /* named with --audit-log */
    json_t *changes;                     /* to what had been read */
    bool is_outdated;                    /* the main pass has to start again */
    struct error problem;                /* empty unless the overview is wrong or incomplete */
    uint64_t version;                    /* grows when the overview changes */
};

/* Clear it also after a failure. */
MUST_USE bool live_log_open(struct live_log *log, struct error *err);

/* Follows a running jail's log too, if all projects are shown. */
void live_log_add_jail(struct live_log *log, const char *path);

/* Looks for changes to what has been read, and for new files. */
void live_log_check(struct live_log *log);

/* Reads for a fraction of a second. True if there is more. */
bool live_log_read(struct live_log *log);

/* NULL if the run is unknown, or its records are still being searched for. */
struct activity *live_log_find_run(struct live_log *log, struct span id);
bool live_log_is_searching(const struct live_log *log);

/* A new object with `version`, `reading`, `searching`, `changes` and perhaps `problem`. */
MUST_USE json_t *live_log_describe(const struct live_log *log);

void live_log_clear(struct live_log *log);
