/* Gathers the runs of a log from its records, in bounded memory. */
#pragma once

#include "review/show/tally.h"

enum run_text {
    RUN_ID,
    RUN_NAME, /* of the jail; without --name, the start of the id */
    RUN_PROJECT,
    RUN_COMMAND,
    RUN_USER,
    RUN_LEVEL,
    RUN_WITHIN, /* the id of the run that delegated this one */
    RUN_REASON, /* why it failed or was cut short */
    RUN_TEXT_COUNT,
};

/* Their keys in JSON. */
extern const char *const run_text_names[RUN_TEXT_COUNT];

struct run {
    char *texts[RUN_TEXT_COUNT]; /* safe to show; NULL if unknown. Use run_text */
    struct counts counts;        /* of all its records; first_ms is its start */
    uint64_t selected;           /* how many of its records passed the filters */
    struct optional_number status, ms;
    bool has_start; /* else its first records were rotated away, and the counts lack them */
    bool has_end;
    bool is_running; /* the log cannot tell; for a caller that knows the live jails to set */
};

/* A zeroed one is empty. */
struct runs {
    struct run **items; /* in the order of their first records */
    size_t count;
    size_t most;        /* 0 means 200,000. At that many, the oldest are forgotten */
    uint64_t forgotten; /* how many of those were selected */
    struct map by_id;
    bool failed; /* memory ran out */
};

/*
 * Give it every record, also those that a filter leaves out, since a run's name and status are in
 * its first and last. Returns the record's run, valid until the next call, or NULL if it has none.
 */
struct run *runs_add(struct runs *runs, const struct record *record, bool is_selected);

struct run *runs_find(const struct runs *runs, struct span id);

/* "" if unknown. */
const char *run_text(const struct run *run, enum run_text text);

/* "ended", "running" or "unfinished". */
const char *run_state(const struct run *run);

/* Appends one JSON object, as `log --runs --json` prints it. */
void run_write_json(const struct run *run, struct buffer *out);

void runs_clear(struct runs *runs);
