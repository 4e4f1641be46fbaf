/* The first few different values of a field, such as the programs that reached one host. */
#pragma once

#include "base/buffer.h"

enum {
    MOST_SAMPLES = 4
};

/* A zeroed one is empty. */
struct samples {
    char *values[MOST_SAMPLES]; /* as page_key_add writes them */
    bool has_more;
};

/* Adds what it allocates to *bytes. False if memory ran out. */
MUST_USE bool samples_add(struct samples *samples, struct span value, size_t *bytes);

/* Appends a comma and a member with a list, unless that is empty. A last "" stands for more. */
void samples_write(const struct samples *samples, const char *key, struct buffer *out);

void samples_clear(struct samples *samples);
