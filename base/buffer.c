#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SMALLEST_ALLOCATION = 512
};

struct span buffer_span(const struct buffer *buffer)
{
    if (!buffer->memory)
        return (struct span){"", 0};
    return (struct span){buffer->memory + buffer->start, buffer_length(buffer)};
}

static bool make_room(struct buffer *buffer, size_t length)
{
    size_t limit = buffer->limit ? buffer->limit : BUFFER_DEFAULT_LIMIT;
    size_t used = buffer_length(buffer);
    if (length > limit - used)
        return false;
    if (buffer->memory) {
        memmove(buffer->memory, buffer->memory + buffer->start, used);
        buffer->start = 0;
        buffer->end = (uint32_t)used;
        if (2 * used + length <= buffer->capacity) /* or a queue would be moved at every append */
            return true;
    }
    size_t capacity = LARGER(2 * used + length, (size_t)SMALLEST_ALLOCATION);
    capacity = SMALLER(capacity, limit);
    char *memory = realloc(buffer->memory, capacity);
    if (!memory)
        return false;
    buffer->memory = memory;
    buffer->capacity = (uint32_t)capacity;
    return true;
}

char *buffer_reserve(struct buffer *buffer, size_t length)
{
    bool fits = buffer->memory && length <= buffer->capacity - buffer->end;
    if (buffer->failed || (!fits && !make_room(buffer, length))) {
        buffer->failed = true;
        return NULL;
    }
    return buffer->memory + buffer->end;
}

void buffer_commit(struct buffer *buffer, size_t length)
{
    buffer->end += (uint32_t)length;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    char *room = length ? buffer_reserve(buffer, length) : NULL;
    if (room) {
        memcpy(room, bytes, length);
        buffer_commit(buffer, length);
    }
}

void buffer_add_span(struct buffer *buffer, struct span span)
{
    buffer_add(buffer, span.data, span.length);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_u8(struct buffer *buffer, unsigned value)
{
    uint8_t byte = (uint8_t)value;
    buffer_add(buffer, &byte, 1);
}

void buffer_add_u16(struct buffer *buffer, unsigned value)
{
    uint8_t bytes[] = {(uint8_t)(value >> 8), (uint8_t)value};
    buffer_add(buffer, bytes, sizeof bytes);
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + value % 10);
    while (value /= 10);
    buffer_add(buffer, digits + start, sizeof digits - start);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    char small[256];
    va_list args;
    va_start(args, format);
    size_t length = (size_t)vsnprintf(small, sizeof small, format, args);
    va_end(args);
    if (length < sizeof small) {
        buffer_add(buffer, small, length);
        return;
    }
    char *room = buffer_reserve(buffer, LARGER(length, length + 1));
    if (!room)
        return;
    va_start(args, format);
    vsnprintf(room, length + 1, format, args);
    va_end(args);
    buffer_commit(buffer, length);
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    buffer->start += (uint32_t)SMALLER(length, buffer_length(buffer));
    if (!buffer_length(buffer) && !buffer->failed)
        buffer_clear(buffer);
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->memory);
    *buffer = (struct buffer){.limit = buffer->limit};
}
