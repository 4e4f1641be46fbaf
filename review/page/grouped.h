/* A table of the page: records that agree in some fields become one row. Its memory is bounded. */
#pragma once

#include "review/page/samples.h"
#include "review/show/tally.h"

enum grouped_order {
    ORDER_BY_BYTES,
    ORDER_BY_TIMES,
    ORDER_AS_FIRST_SEEN,
};

struct grouped_layout {
    const char *name;
    /* Both end with FIELDS_KNOWN. `notes` are taken from a row's first record. */
    enum field keys[12], notes[4];
    enum grouped_order order;
    bool has_counts;
    size_t most_written;
};

/* A zeroed one is empty. */
struct grouped {
    struct map by_key;
    struct grouped_row **rows;
    size_t count, bytes;
    struct counts overflow; /* of the records that found no room */
    uint64_t overflow_times;
};

/* `scratch` only saves allocations. False if memory ran out. */
MUST_USE bool grouped_add(struct grouped *table, const struct grouped_layout *layout,
                          const struct record *record, struct buffer *scratch);

/* Appends a comma and a member. What is not listed is summed up in `rest`. */
void grouped_write(struct grouped *table, const struct grouped_layout *layout, struct buffer *out);

void grouped_clear(struct grouped *table);
