#include "base/base64.h"

#include <ctype.h>
#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct span bytes, struct buffer *out)
{
    for (; bytes.length; bytes = span_from(bytes, 3)) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < bytes.length ? (uint8_t)bytes.data[i] : 0U);
        char text[4];
        for (size_t i = 0; i < 4; i++)
            text[i] = (char)(i <= bytes.length ? digits[group >> (18 - 6 * i) & 63] : '=');
        buffer_add(out, text, sizeof text);
    }
}

bool base64_decode(struct span text, struct buffer *out)
{
    char *room = buffer_reserve(out, text.length + 1);
    size_t length = 0;
    uint32_t group = 0;
    unsigned bits = 0;
    for (size_t i = 0; room && i < text.length && text.data[i] != '='; i++) {
        if (isspace((unsigned char)text.data[i]))
            continue;
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
        if (!digit)
            return false;
        group = (group << 6 | (uint32_t)(digit - digits)) & 0xffff;
        if ((bits += 6) >= 8)
            room[length++] = (char)(group >> (bits -= 8));
    }
    buffer_commit(out, length);
    return room;
}
