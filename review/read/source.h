/* The records of one log, through its files from the oldest to the newest, in constant memory. */
#pragma once

#include "audit/last_run.h"
#include "audit/record.h"
#include "base/path.h"

/* Where a line is. */
struct place {
    const char *file;
    uint64_t line;
};

struct source;

/* A line that is no record. `has_hash` means that it was one, before somebody changed it. */
struct skip_listener {
    void (*skipped)(void *owner, struct place place, bool has_hash);
    void *owner;
};

struct read_bytes {
    const char *log;  /* as source_name gives it */
    const char *path; /* of the file, when it was opened */
    int fd;
    struct span bytes;
};

struct read_observer {
    void (*saw)(void *owner, const struct read_bytes *read);
    void *owner;
};

/* From now on the observer, unless it is zero, gets all that is read. */
void source_observe(struct source *source, struct read_observer observer);

/* With `with_older_files`, the rotated ones are read first, and none need exist. */
MUST_USE struct source *source_open(const char *path, bool with_older_files, struct error *err);

/* Puts a file among those of the source, by the number in its name. */
MUST_USE bool source_add_file(struct source *source, const char *path, struct error *err);

bool source_has_files(const struct source *source);

/* The name of its newest file, without the number of a rotation. */
const char *source_name(const struct source *source);

/*
 * NULL at the end. The record lasts until the next call. If `may_grow`, a last line without its
 * newline is left for later.
 */
const struct record *source_next(struct source *source, bool may_grow,
                                 struct skip_listener listener);

struct place source_place(const struct source *source);

/* Call before any record is read. */
void source_find_last_run(const struct source *source, struct last_run *last);

/* Takes on the files that rotation has brought since. */
void source_refresh(struct source *source);

/* The errno of a read that has failed, or 0. */
int source_error(const struct source *source);

void source_free(struct source *source);

/* The number after the last dot, or 0. `length` is set to that of the rest. */
unsigned source_age_in_name(const char *path, size_t *length);
