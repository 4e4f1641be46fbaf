#include "audit/json.h"

/* JSON cannot hold invalid UTF-8, so such a byte becomes the four characters \xNN. */
size_t json_add_character(struct buffer *line, struct span text)
{
    uint32_t point;
    size_t width = utf8_decode(text, &point);
    if (!width)
        buffer_format(line, "\\\\x%02x", (uint8_t)text.data[0]);
    else if (point == '"' || point == '\\')
        buffer_format(line, "\\%c", (char)point);
    else if (point < 0x10000)
        buffer_format(line, "\\u%04x", point);
    else
        buffer_format(line, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10), 0xdc00 + (point & 0x3ff));
    return LARGER(width, 1);
}

void json_add_string(struct buffer *line, const char *value)
{
    buffer_add_u8(line, '"');
    for (struct span rest = span_of(value); rest.length;) {
        size_t taken = json_plain_length(rest);
        buffer_add(line, rest.data, taken);
        rest = span_from(rest, taken ? taken : json_add_character(line, rest));
    }
    buffer_add_u8(line, '"');
}

static void add_key(struct buffer *line, const char *key)
{
    buffer_add(line, ",\"", 2);
    buffer_add_text(line, key);
    buffer_add(line, "\":", 2);
}

void json_add_text(struct buffer *line, const char *key, const char *value)
{
    if (value && *value) {
        add_key(line, key);
        json_add_string(line, value);
    }
}

void json_add_number(struct buffer *line, const char *key, uint64_t value)
{
    add_key(line, key);
    buffer_add_decimal(line, value);
}
