/*
 * A bounded reader of wire data. Reading past the end sets `ran_out` and yields zeros, so a
 * parser reads its fields and checks once.
 */
#pragma once

#include "base/text.h"

struct cursor {
    struct span rest;
    bool ran_out;
};

/* The result of a parser that may have been given only the start of its message. */
enum parse_result {
    PARSE_DONE,
    PARSE_NEED_MORE,
    PARSE_INVALID,
};

struct span cursor_take(struct cursor *cursor, size_t length);

/* A big-endian number of one to four bytes. */
uint32_t cursor_number(struct cursor *cursor, size_t width);

/* A field that starts with its own length, in `width` bytes. */
struct cursor cursor_vector(struct cursor *cursor, size_t width);
