/* The fields of a message, in either version of HTTP. */
#include "proxy/http/message.h"

#include <string.h>
#include <strings.h>

static struct span text_at(const struct http_message *message, size_t *position)
{
    struct span rest = span_from(buffer_span(&message->text), *position);
    struct span text = {rest.data, strnlen(rest.data, rest.length)};
    *position += text.length + 1;
    return text;
}

struct span http_start_text(const struct http_message *message)
{
    return text_at(message, &(size_t){0});
}

bool http_next_field(const struct http_message *message, size_t *position, struct http_field *field)
{
    if (!*position)
        text_at(message, position);
    if (*position >= buffer_length(&message->text))
        return false;
    field->name = text_at(message, position);
    field->value = span_trim(text_at(message, position));
    return true;
}

size_t http_find_field(const struct http_message *message, const char *name, struct span *value)
{
    size_t count = 0;
    struct http_field field;
    for (size_t position = 0; http_next_field(message, &position, &field);) {
        if (span_equals_nocase(field.name, name)) {
            *value = field.value;
            count++;
        }
    }
    return count;
}

bool http_field_lists(const struct http_message *message, const char *name, struct span token)
{
    struct http_field field;
    for (size_t position = 0; http_next_field(message, &position, &field);) {
        struct span word;
        while (span_equals_nocase(field.name, name) && span_next_word(&field.value, ", \t", &word))
            if (word.length == token.length && !strncasecmp(word.data, token.data, word.length))
                return true;
    }
    return false;
}

bool http_is_grpc(const struct http_message *message)
{
    struct span type;
    return http_find_field(message, "Content-Type", &type) &&
           (span_equals_nocase(type, "application/grpc") ||
            span_starts_nocase(type, "application/grpc+"));
}

void http_add_field(struct http_message *message, struct span name, struct span value)
{
    struct buffer *text = &message->text;
    if (!buffer_length(text))
        buffer_add_u8(text, '\0');
    size_t most = message->is_response ? HTTP_MOST_RESPONSE_BYTES : HTTP_MOST_HEAD_BYTES;
    message->too_large |= buffer_length(text) + name.length + value.length > most;
    if (message->too_large)
        return;
    buffer_add_span(text, name);
    buffer_add_u8(text, '\0');
    buffer_add_span(text, value);
    buffer_add_u8(text, '\0');
    message->trailers_at = buffer_length(text);
}

void http_drop_field(struct http_message *message, const char *name)
{
    struct http_field field;
    size_t position = 0;
    text_at(message, &position);
    size_t kept = position;
    for (size_t start = position; http_next_field(message, &position, &field); start = position) {
        position = SMALLER(position, buffer_length(&message->text));
        if (span_equals_nocase(field.name, name))
            continue;
        memmove(buffer_bytes(&message->text) + kept, buffer_bytes(&message->text) + start,
                position - start);
        kept += position - start;
    }
    message->trailers_at = SMALLER(kept, buffer_length(&message->text));
    message->text.end = message->text.start + (uint32_t)message->trailers_at;
}

char *http_writable(struct http_message *message, struct span part)
{
    return buffer_bytes(&message->text) + (part.data - buffer_span(&message->text).data);
}
