/* Host names in which a label may hold one star, which stands for any text without a dot. */
#pragma once

#include "conf/host.h"

/* Writes the canonical form into `pattern`. Its last two labels have no star. */
MUST_USE bool name_pattern_parse(struct span text, struct host *pattern, struct error *err);

/* The labels after the last one with a star. */
const char *name_pattern_domain(const char *pattern);

size_t name_pattern_count_labels(const char *pattern);

/*
 * These compare label by label from the right, as far as the shorter goes: whether `outer` matches
 * all that `inner` does, and whether some name matches both. A plain name is a pattern too.
 */
bool name_pattern_covers(const char *outer, const char *inner);
bool name_patterns_overlap(const char *a, const char *b);
