#include "cli/serve/encoding.h"

#include "base/base64.h"

#include <string.h>

enum {
    MOST_BYTES = 256 << 20,
    LONGEST_CHARACTER = 4,
};

static size_t valid_length(struct span bytes)
{
    size_t at = 0;
    for (size_t width = 1; width && at < bytes.length; at += width)
        width =
            (uint8_t)bytes.data[at] < 0x80 ? 1 : utf8_decode(span_from(bytes, at), &(uint32_t){0});
    return at;
}

static json_t *string_of(const struct buffer *text)
{
    return text->failed ? NULL : json_stringn_nocheck(buffer_span(text).data, buffer_length(text));
}

json_t *encoding_to_text(struct span bytes)
{
    size_t valid = valid_length(bytes);
    if (valid == bytes.length)
        return json_stringn_nocheck(bytes.data, bytes.length);
    AUTO_BUFFER struct buffer text = {.limit = MOST_BYTES};
    for (; valid < bytes.length; bytes = span_from(bytes, valid + 1), valid = valid_length(bytes)) {
        buffer_add(&text, bytes.data, valid);
        buffer_add_text(&text, "\xef\xbf\xbd");
    }
    buffer_add_span(&text, bytes);
    return string_of(&text);
}

json_t *encoding_to_json(struct span bytes, bool as_base64)
{
    if (!as_base64)
        return encoding_to_text(bytes);
    AUTO_BUFFER struct buffer text = {.limit = MOST_BYTES};
    base64_encode(bytes, &text);
    return string_of(&text);
}

size_t encoding_whole_length(struct span bytes)
{
    for (size_t back = 1; back < LONGEST_CHARACTER && back <= bytes.length; back++) {
        uint8_t byte = (uint8_t)bytes.data[bytes.length - back];
        size_t width = byte > 0xf4 ? 1 : byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc2 ? 2 : 1;
        if ((byte & 0xc0) != 0x80)
            return width > back ? bytes.length - back : bytes.length;
    }
    return bytes.length;
}

/* base64_decode would stop at padding in the middle, and pass over a lone last digit. */
static bool is_whole_base64(struct span text)
{
    size_t end = span_find(text, "=");
    size_t digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        bool is_filler = text.data[i] && strchr("= \t\r\n", text.data[i]);
        if (!is_filler && i >= end)
            return false;
        digits += !is_filler;
    }
    return digits % 4 != 1;
}

bool encoding_read_param(struct request *request, const char *name, bool is_base64,
                         struct buffer *bytes)
{
    json_t *value = json_object_get(request->params, name);
    struct span text = {json_string_value(value), json_string_length(value)};
    if (!text.length)
        return true;
    if (!is_base64)
        buffer_add_span(bytes, text);
    else if (!(is_whole_base64(text) && base64_decode(text, bytes)) && !bytes->failed)
        return request_fail(request, FAULT_PARAMS, "%s is not Base64", name);
    return !bytes->failed || request_fail_memory(request);
}
