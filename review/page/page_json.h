/* Helpers for the JSON that the page reads. script/types.d.ts has its shape. */
#pragma once

#include "review/show/tally.h"

enum {
    PAGE_LONGEST_VALUE = 4096 /* as written in the log */
};

/* Starts the next item of a list with `opening`, after a comma if one is needed. */
void page_json_open_item(struct buffer *out, const char *opening);

/* Appends a value of a record as a string that is safe to show. */
void page_json_add_string(struct buffer *out, struct span value);

/* Each appends a comma and members. The first does nothing for an empty value. */
void page_json_add_value(struct buffer *out, const char *key, struct span value);
void page_json_add_counts(struct buffer *out, const struct counts *counts);

/* Appends a value of a record, cut to PAGE_LONGEST_VALUE, and a newline, which no value holds. */
void page_key_add(struct buffer *key, struct span value);

/* Takes the next value off what page_key_add has made. */
struct span page_key_take(struct span *key);
