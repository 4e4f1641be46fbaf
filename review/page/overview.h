/* What the page shows of some logs, gathered as they are read, in bounded memory. */
#pragma once

#include "review/page/activity.h"
#include "review/read/reader.h"
#include "review/show/runs.h"

#include <sys/queue.h>

enum {
    OVERVIEW_RECENT = 2500 /* denials, and as many other records */
};

/* The latest runs have one. */
struct run_detail {
    TAILQ_ENTRY(run_detail) link;
    struct activity *activity;
    bool has_end;
    char id[];
};

struct overview {
    struct reader *reader;
    struct findings findings;
    struct runs runs;
    struct counts scanned; /* also the records that the filters leave out */
    struct activity *all;
    struct map details_by_id;
    TAILQ_HEAD(run_details, run_detail) details; /* the oldest first */
    size_t detail_bytes;
    struct buffer scratch;
    bool failed; /* memory ran out */
};

/* Makes the reader verify, so call it before any record is read. */
MUST_USE struct overview *overview_new(struct reader *reader);

/* Reads up to `most` records, and returns how many there were. */
size_t overview_update(struct overview *overview, size_t most);

/* NULL if the run is unknown, or its details have made room for those of later runs. */
struct activity *overview_find_detail(const struct overview *overview, struct span id);

void overview_free(struct overview *overview);
