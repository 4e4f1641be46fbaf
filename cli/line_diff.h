/* Which lines two texts do not have in common, by Myers's algorithm in linear space. */
#pragma once

#include "base/text.h"

struct line {
    struct span text; /* with its newline, if it has one */
    bool is_changed;
};

struct lines {
    struct line *items; /* for the caller to free, also after a failure */
    size_t count;
};

/* Splits both texts, and marks the lines that go and come. False if memory ran out. */
MUST_USE bool line_diff(struct span old_text, struct span new_text, struct lines *old,
                        struct lines *new);
