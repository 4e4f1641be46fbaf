/* What the page shows of a log, gathered as it is read, in bounded memory. */
#pragma once

#include "review/read/reader.h"
#include "review/show/tally.h"

enum {
    OVERVIEW_ROWS = 2500, /* in each of the two rings */
    TIMELINE_BARS = 96,
};

/* The last records, as they were written. */
struct ring {
    struct kept_record {
        uint64_t order;
        struct buffer line;
    } items[OVERVIEW_ROWS];
    uint64_t added;
};

/* When a record falls beyond the last bar, all bars become twice as wide. */
struct timeline {
    int64_t start_ms, bar_ms;
    struct bar {
        uint64_t allowed, denied;
    } bars[TIMELINE_BARS];
};

struct overview {
    struct reader *reader;
    struct findings findings;
    struct map unenforced;
    struct tally tally;
    struct timeline timeline;
    struct ring refusals, others; /* apart, so that traffic cannot push a denial out */
    uint64_t matched;
};

/* Makes the reader verify, so call it before any record is read. */
MUST_USE struct overview *overview_new(struct reader *reader);

/* Reads what there is. */
void overview_update(struct overview *overview);

/* Appends JSON that can stand inside a script element. */
void overview_write(struct overview *overview, const char *title, struct buffer *out);

void overview_free(struct overview *overview);
