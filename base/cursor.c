#include "base/cursor.h"

struct span cursor_take(struct cursor *cursor, size_t length)
{
    if (cursor->ran_out || length > cursor->rest.length) {
        *cursor = (struct cursor){.rest = {"", 0}, .ran_out = true};
        return cursor->rest;
    }
    struct span taken = {cursor->rest.data, length};
    cursor->rest = span_from(cursor->rest, length);
    return taken;
}

uint32_t cursor_number(struct cursor *cursor, size_t width)
{
    struct span bytes = cursor_take(cursor, width);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.length; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

struct cursor cursor_vector(struct cursor *cursor, size_t width)
{
    struct span content = cursor_take(cursor, cursor_number(cursor, width));
    return (struct cursor){content, cursor->ran_out};
}
