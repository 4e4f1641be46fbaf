/*
 * A growing byte queue with a cap. A zeroed buffer is empty and owns no memory. A failed append
 * sets `failed` and makes later appends do nothing, so a writer checks once, at the end.
 */
#pragma once

#include "base/text.h"

enum {
    BUFFER_DEFAULT_LIMIT = 1 << 20
};

struct buffer {
    char *memory;
    uint32_t start, end, capacity;
    uint32_t limit; /* 0 means BUFFER_DEFAULT_LIMIT */
    bool failed;
};

static inline size_t buffer_length(const struct buffer *buffer)
{
    return buffer->end - buffer->start;
}

/* The content, valid until the buffer next changes. */
struct span buffer_span(const struct buffer *buffer);

/* The same, to be changed in place. NULL if there is none. */
static inline char *buffer_bytes(struct buffer *buffer)
{
    return buffer->memory ? buffer->memory + buffer->start : NULL;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_span(struct buffer *buffer, struct span span);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_u8(struct buffer *buffer, unsigned value);
void buffer_add_u16(struct buffer *buffer, unsigned value); /* big-endian */
void buffer_add_decimal(struct buffer *buffer, uint64_t value);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Room for `length` more bytes, or NULL. buffer_commit says how many were filled. */
MUST_USE char *buffer_reserve(struct buffer *buffer, size_t length);
void buffer_commit(struct buffer *buffer, size_t length);

/* Drops bytes from the front. A buffer that becomes empty gives its memory back. */
void buffer_consume(struct buffer *buffer, size_t length);

void buffer_clear(struct buffer *buffer);

#define AUTO_BUFFER __attribute__((cleanup(buffer_clear)))
