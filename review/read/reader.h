/* The records of several logs, merged by time, and the filters on them. */
#pragma once

#include "review/read/jail_filter.h"
#include "review/read/verify.h"

/* A zeroed one lets everything through. */
struct query {
    bool only_denied;
    bool has_since, has_until;
    int64_t since_ms, until_ms;
    struct strings hosts, kinds; /* globs in lower case; names */
    char run[64];                /* the start of an id */
    struct jail_filter jail;
};

bool query_matches(const struct query *query, const struct record *record);

struct reader_log {
    struct source *source;
    struct verifier verifier;
    const struct record *next;
    bool is_spent; /* until the next refresh */
    struct reader *reader;
};

/* A zeroed one has no logs. Must not move. */
struct reader {
    struct reader_log *logs;
    size_t count;
    struct reader_log *current;
    struct query query;
    struct findings *findings; /* unless NULL, all records are verified, and no line is warned of */
    struct read_observer observer; /* set it before any log is added */
    bool follows, has_seen_run;
    char projects[PATH_MAX]; /* unless empty, the folder in which new projects may appear */
    uint64_t skipped;
};

/* Adds a log with its rotated files, unless the reader has it. */
MUST_USE bool reader_add_log(struct reader *reader, const char *path, struct error *err);

/* Adds just that file. FILE.2, FILE.1 and FILE count as one log. */
MUST_USE bool reader_add_file(struct reader *reader, const char *path, struct error *err);

MUST_USE bool reader_add_projects(struct reader *reader, const char *folder, struct error *err);

/* Whether any of the logs exists, if only as a rotated file. */
bool reader_has_files(const struct reader *reader);

/* Narrows the query to the run that began last. False if there is none. */
MUST_USE bool reader_choose_last_run(struct reader *reader);

/* The same among the runs of the query's jail. It uses the reader up, and leaves the id in `run`.
 */
MUST_USE bool reader_find_last_run_of_jail(struct reader *reader, char *run, size_t size);

/* The next record, whether the query matches it or not; NULL if there is none for now. */
const struct record *reader_next_any(struct reader *reader);
const struct record *reader_next(struct reader *reader);

/* For following: looks for new files and projects. */
void reader_refresh(struct reader *reader);

/* Fails if some file could not be read to its end, or none had the query's run or jail. */
MUST_USE bool reader_check(const struct reader *reader, struct error *err);

void reader_list_unfinished(const struct reader *reader, struct findings *findings);

void reader_clear(struct reader *reader);
