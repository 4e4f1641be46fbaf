/* The last records, as they were written. */
#pragma once

#include "audit/record.h"

/* Set `most`, and zero the rest. */
struct recent {
    size_t most;
    struct recent_line {
        uint64_t order;
        char *text;
        uint32_t length, room;
    } * lines;
    size_t count, bytes;
    uint64_t added;
};

/* `order` sorts it among the records of other such lists. False if memory ran out. */
MUST_USE bool recent_add(struct recent *recent, const struct record *record, uint64_t order);

/* Appends an item to a JSON list for each: its order, its run, and the cells of its row. */
void recent_write(const struct recent *recent, struct buffer *out);

void recent_clear(struct recent *recent);
