/* A record as the cells of a table, for the terminal and the page. All text is safe to show. */
#pragma once

#include "audit/record.h"

enum column {
    COLUMN_TIME,
    COLUMN_RUN,
    COLUMN_VERDICT,
    COLUMN_KIND,
    COLUMN_PROCESS,
    COLUMN_SUBJECT,
    COLUMN_NOTE,
    COLUMN_COUNT,
};

extern const char *const column_titles[COLUMN_COUNT];

/* Appends the cells, each followed by a NUL. */
void row_write(const struct record *record, struct buffer *out);

/* Appends HOST:PORT, or just the host of a look-up. */
void row_write_destination(const struct record *record, struct buffer *out);

/* What follows the last slash. */
struct span row_last_name(struct span path);

/* Such as "1.5 MiB". */
void row_write_size(uint64_t bytes, struct buffer *out);
