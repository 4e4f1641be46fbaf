/* Writes JSON in ASCII, from bytes of any kind, without building a tree. */
#pragma once

#include "base/buffer.h"

/* How many bytes at the start are printable ASCII, and need no escape. Looks at eight at a time. */
static inline size_t json_plain_length(struct span text)
{
    const uint64_t ones = 0x0101010101010101U;
    size_t length = 0;
    for (uint64_t word; length + sizeof word <= text.length; length += sizeof word) {
        __builtin_memcpy(&word, text.data + length, sizeof word);
        /* Sets the top bit of the first such byte; a borrow may set later ones too. */
        uint64_t others = (word | (word + ones) | (word - ' ' * ones) |
                           ((word ^ '"' * ones) - ones) | ((word ^ '\\' * ones) - ones)) &
                          0x80 * ones;
        if (others && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
            return length + (size_t)__builtin_ctzll(others) / 8;
        if (others)
            break;
    }
    while (length < text.length && text.data[length] >= ' ' && text.data[length] <= '~' &&
           text.data[length] != '"' && text.data[length] != '\\')
        length++;
    return length;
}

/* Appends the escape for the first character, and returns how many bytes that has. */
size_t json_add_character(struct buffer *line, struct span text);

void json_add_string(struct buffer *line, const char *value);

/* Each appends a comma, the key and the value; the first does nothing for NULL or "". */
void json_add_text(struct buffer *line, const char *key, const char *value);
void json_add_number(struct buffer *line, const char *key, uint64_t value);
