/* What surrounds a record's fields in the log. */
#pragma once

#include "audit/hash_chain.h"
#include "base/buffer.h"

enum {
    LINE_FRAME_BYTES = 160 /* at most, of both parts */
};

/* The version, the present time and the run. */
void line_start(const char *run, struct buffer *lines);

/* Completes the line that begins at `at`, and returns its hash. */
struct chain_hash line_end(struct buffer *lines, size_t at, const struct buffer *fields,
                           uint64_t sequence, const struct chain_hash *link);
