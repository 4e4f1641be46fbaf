/* Finds the run that began last, by reading a log from its end. */
#pragma once

#include "base/compiler.h"

/* A zeroed one is none. */
struct last_run {
    char id[64];
    uint64_t number; /* the highest of those that are mentioned */
    uint64_t latest; /* the highest that was ever given out */
    int64_t time_ms;
    bool is_rotated; /* the current file does not mention any run */
    bool needs_no_start;
};

/* In a log and its rotated files, only as far back as it takes to know `latest`. */
void last_run_find_latest(const char *path, struct last_run *last);

/* In one file, adding to what newer ones have shown. True if older ones need no search. */
bool last_run_search(int fd, struct last_run *last);
