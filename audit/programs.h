/*
 * The programs of a run, and which started which. One that gets no record at first is remembered
 * while it or a descendant runs, so that it can get one if a connection leads to it.
 */
#pragma once

#include "audit/quota.h"

enum {
    CHAIN_TEXT_SIZE = 1024
};

/* A zeroed one knows of none. */
struct programs {
    struct quota quota;
    uint64_t chain_budget; /* bytes, for the records that are written late */
    struct map by_pid;     /* the latest program of each process */
    struct program *newest;
    size_t until_pruning; /* how many more may start */
};

void programs_begin(struct programs *programs, struct recorder log, uint64_t log_bytes,
                    const char *workspace);

/* Lists or counts an exec event that is allowed. */
void programs_add(struct programs *programs, const struct event *event);

/* The program behind an event of another process, by its `ppid` or else its `pid`; or NULL. */
struct program *programs_behind(const struct programs *programs, const struct event *event);

/* As in "make > sh build.sh > curl". Returns `out`. */
const char *programs_describe_chain(const struct programs *programs, const struct program *last,
                                    char out[CHAIN_TEXT_SIZE]);

/* Writes the records that the chain still lacks, outermost first. */
void programs_list_chain(struct programs *programs, struct program *last);

/* Call now and then, and with `is_last` at the end. */
void programs_write_counts(struct programs *programs, bool is_last);

void programs_clear(struct programs *programs);
