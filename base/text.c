#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

bool span_equals(struct span span, const char *text)
{
    return span.length == strlen(text) && (!span.length || !memcmp(span.data, text, span.length));
}

bool span_equals_nocase(struct span span, const char *text)
{
    return span.length == strlen(text) && span_starts_nocase(span, text);
}

bool span_starts_nocase(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.length >= length && (!length || !strncasecmp(span.data, prefix, length));
}

struct span span_from(struct span span, size_t offset)
{
    offset = SMALLER(offset, span.length);
    return offset ? (struct span){span.data + offset, span.length - offset} : span;
}

struct span span_trim(struct span span)
{
    while (span.length && isspace((unsigned char)span.data[0]))
        span = span_from(span, 1);
    while (span.length && isspace((unsigned char)span.data[span.length - 1]))
        span.length--;
    return span;
}

size_t span_find(struct span span, const char *bytes)
{
    if (span.length && bytes[0] && !bytes[1]) {
        const char *found = memchr(span.data, bytes[0], span.length);
        return found ? (size_t)(found - span.data) : span.length;
    }
    size_t at = 0;
    while (at < span.length && !(span.data[at] && strchr(bytes, span.data[at])))
        at++;
    return at;
}

bool span_next_word(struct span *rest, const char *separators, struct span *word)
{
    while (rest->length) {
        *word = (struct span){rest->data, span_find(*rest, separators)};
        *rest = span_from(*rest, word->length + 1);
        if (word->length)
            return true;
    }
    return false;
}

bool span_to_number(struct span span, uint64_t max, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < span.length; i++) {
        unsigned digit = (unsigned char)span.data[i] - (unsigned)'0';
        if (digit > 9 || digit > max || *number > (max - digit) / 10)
            return false;
        *number = *number * 10 + digit;
    }
    return span.length > 0;
}

bool text_format(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(out, size, format, args);
    va_end(args);
    return length >= 0 && (size_t)length < size;
}

bool text_append(char *out, size_t size, const char *format, ...)
{
    size_t used = strnlen(out, size - 1);
    va_list args;
    va_start(args, format);
    int length = vsnprintf(out + used, size - used, format, args);
    va_end(args);
    return length >= 0 && (size_t)length < size - used;
}

char *text_new(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return length < 0 ? NULL : text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t wanted = strlen(suffix);
    return length >= wanted && !strcmp(text + length - wanted, suffix);
}

/* The C library's decoders depend on the locale, and the jail's init links no other library. */
size_t utf8_decode(struct span bytes, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)bytes.data[0];
    *code_point = lead;
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > bytes.length)
        return 0;
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        uint8_t next = (uint8_t)bytes.data[i];
        if ((next & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (next & 0x3fU);
    }
    *code_point = value;
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[length] || value > 0x10ffff || surrogate ? 0 : length;
}

static bool is_safe_to_show(uint32_t code_point)
{
    static const uint32_t unsafe[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200b, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        if (code_point >= unsafe[i][0] && code_point <= unsafe[i][1])
            return false;
    return true;
}

char *text_escape(char *out, size_t size, const char *bytes, size_t length)
{
    struct span rest = {bytes, length};
    size_t used = 0;
    while (rest.length && used + sizeof "\\xNN..." <= size) {
        uint32_t code_point;
        size_t width = utf8_decode(rest, &code_point);
        if (width && is_safe_to_show(code_point)) {
            memcpy(out + used, rest.data, width);
            used += width;
        } else {
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", (uint8_t)rest.data[0]);
            width = 1;
        }
        rest = span_from(rest, width);
    }
    snprintf(out + used, size - used, "%s", rest.length ? "..." : "");
    return out;
}

char *text_shell_quote(char *out, size_t size, const char *word)
{
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-./:@%+=,", *at));
    text_format(out, size, "%s", plain ? word : "'");
    if (plain)
        return out;
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            text_append(out, size, "'\\''");
        else
            text_append(out, size, "%c", *at);
    }
    text_append(out, size, "'");
    return out;
}

void text_hex(char *out, const uint8_t *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < length; i++) {
        out[2 * i] = digits[bytes[i] >> 4];
        out[2 * i + 1] = digits[bytes[i] & 15];
    }
    out[2 * length] = '\0';
}

size_t text_distance(const char *a, const char *b)
{
    size_t row[128];
    size_t width = strlen(b);
    if (width >= COUNT_OF(row))
        return SIZE_MAX;
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < width; j++) {
            bool differs = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t replaced = diagonal + differs;
            size_t shifted = SMALLER(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = SMALLER(replaced, shifted);
        }
    }
    return row[width];
}

bool text_overwrite_all(char *bytes, size_t length, struct span sought, const char *with)
{
    bool found = false;
    for (char *at;
         length >= sought.length && (at = memmem(bytes, length, sought.data, sought.length));
         found = true) {
        memmove(at, with, sought.length);
        length -= (size_t)(at - bytes) + sought.length;
        bytes = at + sought.length;
    }
    return found;
}

bool text_is_token_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("_-+/=.~", byte));
}
