/*
 * An aligned table on stdout that streams. Rows go out in batches, and a column is as wide as its
 * widest cell so far. Only on a terminal is anything shortened.
 */
#pragma once

#include "audit/event.h"

enum {
    TABLE_MOST_COLUMNS = 13
};

struct table {
    size_t column_count;
    unsigned right_aligned; /* a bit for each column */
    size_t coloured_column;
    bool keeps_last;     /* the last column is never shortened either */
    size_t screen_width; /* 0 unless stdout is a terminal */
    bool has_colour;
    size_t widths[TABLE_MOST_COLUMNS];
    struct buffer batch; /* for each row: its verdict, and the cells, each followed by a NUL */
};

void table_begin(struct table *table, const char *const *titles, size_t count);

/* Returns the buffer to append a row's cells to. The verdict gives the colour. */
struct buffer *table_row(struct table *table, enum verdict verdict);

/* Prints what has been added. False if memory ran out. */
bool table_flush(struct table *table);
