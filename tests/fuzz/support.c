#include "fuzz.h"

#include <string.h>

bool same_bytes(struct span a, struct span b)
{
    return a.length == b.length && (!a.length || !memcmp(a.data, b.data, a.length));
}

bool same_content(const struct buffer *a, const struct buffer *b)
{
    return !a->failed && !b->failed && same_bytes(buffer_span(a), buffer_span(b));
}

char *exact_copy(struct span bytes)
{
    char *copy = malloc(LARGER(bytes.length, 1));
    REQUIRE(copy);
    if (bytes.length)
        memcpy(copy, bytes.data, bytes.length);
    return copy;
}

bool is_harmless(struct span text)
{
    while (text.length) {
        uint32_t point;
        size_t width = utf8_decode(text, &point);
        if (!width || point < ' ' || (point >= 0x7f && point <= 0x9f) ||
            (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069))
            return false;
        text = span_from(text, width);
    }
    return true;
}

size_t choice_from(struct span input, size_t bound)
{
    uint64_t hash = input.length;
    for (size_t i = 0; i < input.length; i++)
        hash = (hash + (uint8_t)input.data[i]) * 6364136223846793005U;
    return (size_t)(hash >> 33) % bound;
}

struct span take_piece(struct span *rest, size_t length)
{
    struct span piece = {rest->data, SMALLER(length, rest->length)};
    *rest = span_from(*rest, length);
    return piece;
}

struct span take_until(struct span *rest, char end)
{
    const char *found = memchr(rest->data, end, rest->length);
    struct span piece = take_piece(rest, found ? (size_t)(found - rest->data) : rest->length);
    *rest = span_from(*rest, 1);
    return piece;
}

char *text_copy(struct span bytes)
{
    char *copy = strndup(bytes.data, bytes.length);
    REQUIRE(copy);
    return copy;
}

void add_u32(struct buffer *out, size_t value)
{
    buffer_add_u16(out, value >> 16 & 0xffff);
    buffer_add_u16(out, value & 0xffff);
}
