/* When things happened. If a record falls beyond the last bar, all bars become twice as wide. */
#pragma once

#include "review/show/tally.h"

enum {
    TIMELINE_BARS = 96
};

enum lane {
    LANE_CONNECTIONS,
    LANE_PROGRAMS,
    LANE_CHANGES,
    LANE_DENIED,
    LANE_COUNT,
};

/* A zeroed one is empty. */
struct timeline {
    int64_t start_ms, bar_ms;
    size_t used;
    uint64_t bars[LANE_COUNT][TIMELINE_BARS];
};

void timeline_add(struct timeline *timeline, const struct record *record);

/* Appends a comma and a member. */
void timeline_write(const struct timeline *timeline, struct buffer *out);
