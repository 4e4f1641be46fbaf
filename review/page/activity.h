/* What the page shows of one run, or of all runs together, gathered in bounded memory. */
#pragma once

#include "audit/record.h"

struct activity;

/* It keeps the last `most_recent` denials, and as many other records. NULL if memory ran out. */
MUST_USE struct activity *activity_new(bool is_one_run, size_t most_recent);

/* `scratch` only saves allocations. False if memory ran out. */
MUST_USE bool activity_add(struct activity *activity, const struct record *record,
                           struct buffer *scratch);

/* About how much memory it takes. */
size_t activity_bytes(const struct activity *activity);

/* Appends a JSON object. */
void activity_write(struct activity *activity, struct buffer *out);

void activity_free(struct activity *activity);
