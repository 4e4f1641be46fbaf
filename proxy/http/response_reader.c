/*
 * Reads a response line by line, and accepts what curl and browsers do, which is more than llhttp
 * can be told to. That is safe because the client gets none of these bytes as they came: the head
 * and the chunks are written anew from what was understood here.
 */
#include "proxy/http/message.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char not_http[] = "it does not start with an HTTP status line";

static bool is_control(char byte)
{
    return ((uint8_t)byte < ' ' && byte != '\t') || byte == 0x7f;
}

static bool is_token(struct span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum((unsigned char)name.data[i]) &&
            (!name.data[i] || !strchr("!#$%&'*+-.^_`|~", name.data[i])))
            return false;
    return name.length;
}

/* RFC 9110, section 5.5: controls become spaces. Another reader might end the line at one. */
static void add_text(struct http_message *response, struct span text)
{
    char *room = buffer_reserve(&response->text, text.length + 1);
    if (!room)
        return;
    for (size_t i = 0; i < text.length; i++) {
        response->is_ambiguous |= is_control(text.data[i]);
        room[i] = (char)(is_control(text.data[i]) ? ' ' : text.data[i]);
    }
    room[text.length] = '\0';
    buffer_commit(&response->text, text.length + 1);
}

/* RFC 9110, section 2.5: a later version is read as the latest one known. */
static const char *read_status_line(struct http_message *response, struct span line)
{
    struct span version;
    uint64_t status;
    if (!span_starts_nocase(line, "HTTP/") || !span_next_word(&line, " \t", &version))
        return not_http;
    while (line.length && (line.data[0] == ' ' || line.data[0] == '\t'))
        line = span_from(line, 1);
    struct span code = {line.data, 0};
    while (code.length < line.length && isdigit((unsigned char)line.data[code.length]))
        code.length++;
    if (code.length != 3 || !span_to_number(code, 999, &status) || status < HTTP_STATUS_CONTINUE)
        return not_http;
    response->parser.http_major = 1;
    response->parser.http_minor = !span_equals_nocase(version, "HTTP/1.0");
    response->parser.status_code = (uint16_t)status;
    add_text(response, span_trim(span_from(line, code.length)));
    response->awaited = HTTP_AWAITS_FIELD;
    return NULL;
}

/* RFC 9112, sections 2.2 and 5.2: it continues a field's value, or else is ignored. */
static void read_folded_line(struct http_message *response, struct span line)
{
    response->is_ambiguous = true;
    if (!response->may_fold || response->text.failed)
        return;
    buffer_bytes(&response->text)[buffer_length(&response->text) - 1] = ' ';
    add_text(response, span_trim(line));
}

/* RFC 9112, section 5.1: a proxy removes white space before the colon. */
static void read_field_line(struct http_message *response, struct span line)
{
    size_t colon = span_find(line, ":");
    struct span name = span_trim((struct span){line.data, colon});
    response->may_fold = colon < line.length && is_token(name);
    response->is_ambiguous |=
        !response->may_fold ||
        (name.length < colon && (span_equals_nocase(name, "Content-Length") ||
                                 span_equals_nocase(name, "Transfer-Encoding")));
    if (!response->may_fold)
        return;
    add_text(response, name);
    add_text(response, span_trim(span_from(line, colon + 1)));
}

static const char *end_head(struct http_message *response)
{
    const char *problem = http_settle_framing(response);
    response->trailers_at = buffer_length(&response->text);
    response->keep_alive = http_asks_to_stay(response) && !response->is_ambiguous;
    response->head_ended = true;
    response->may_fold = false;
    response->awaited = HTTP_AWAITS_CHUNK_SIZE;
    return problem;
}

/* Extensions are dropped unread. */
static const char *read_chunk_size(struct http_message *response, struct span line)
{
    line = span_trim(line);
    struct span digits = {line.data, span_find(line, "; \t")};
    uint64_t size = 0;
    for (size_t i = 0; i < digits.length; i++) {
        int digit = tolower((unsigned char)digits.data[i]);
        if (!isxdigit(digit) || size > INT64_MAX / 16)
            return "a chunk has no valid size";
        size = 16 * size + (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    response->chunk_left = size;
    response->awaited = size ? HTTP_AWAITS_CHUNK_END : HTTP_AWAITS_TRAILER;
    return digits.length ? NULL : "a chunk has no valid size";
}

static const char *read_line(struct http_message *response, struct span line)
{
    switch (response->awaited) {
    case HTTP_AWAITS_STATUS:
        return line.length ? read_status_line(response, line) : NULL;
    case HTTP_AWAITS_CHUNK_SIZE:
        return read_chunk_size(response, line);
    case HTTP_AWAITS_CHUNK_END:
        response->awaited = HTTP_AWAITS_CHUNK_SIZE;
        return span_trim(line).length ? "a chunk is longer than its size" : NULL;
    case HTTP_AWAITS_FIELD:
    case HTTP_AWAITS_TRAILER:
        break;
    }
    if (!line.length && !response->head_ended)
        return end_head(response);
    if (!line.length)
        response->body_ended = true;
    else if (line.data[0] == ' ' || line.data[0] == '\t')
        read_folded_line(response, line);
    else
        read_field_line(response, line);
    return NULL;
}

/* A server of another protocol may never send a line's end. */
static const char *check_line_start(const struct http_message *response, struct span start)
{
    bool may_be_status = span_equals(start, "\r") ||
                         !strncasecmp(start.data, "HTTP/", SMALLER(start.length, strlen("HTTP/")));
    return response->awaited != HTTP_AWAITS_STATUS || may_be_status ? NULL : not_http;
}

static const char *read_whole_line(struct http_message *response, struct span line)
{
    line.length--;
    bool has_cr = line.length && line.data[line.length - 1] == '\r';
    line.length -= has_cr;
    /* Readers disagree on whether a bare LF ends a chunk's line. */
    response->keep_alive &= has_cr;
    const char *problem = read_line(response, line);
    buffer_clear(&response->line);
    return problem;
}

/* Takes bytes off `rest` up to the end of a line, which waits in `line` if it is split. */
static void take_line(struct http_message *response, struct span *rest)
{
    struct span line = {rest->data, SMALLER(span_find(*rest, "\n") + 1, rest->length)};
    bool is_whole = line.data[line.length - 1] == '\n';
    *rest = span_from(*rest, line.length);
    bool is_of_chunk =
        response->awaited == HTTP_AWAITS_CHUNK_SIZE || response->awaited == HTTP_AWAITS_CHUNK_END;
    response->head_bytes += is_of_chunk ? 0 : line.length;
    response->started |= span_trim(line).length > 0;
    response->too_large = LARGER(response->head_bytes, buffer_length(&response->line) +
                                                           line.length) > HTTP_MOST_RESPONSE_BYTES;
    if (!response->too_large && (!is_whole || buffer_length(&response->line))) {
        buffer_add_span(&response->line, line);
        line = buffer_span(&response->line);
    }
    if (!response->too_large && !response->line.failed)
        response->problem =
            (is_whole ? read_whole_line(response, line) : check_line_start(response, line));
    if (response->too_large)
        response->problem = "the head is over 256 KiB";
    else if (response->line.failed || response->text.failed)
        response->problem = "out of memory";
}

static void take_chunk_data(struct http_message *response, struct span *rest)
{
    struct span piece = {rest->data, (size_t)SMALLER(response->chunk_left, rest->length)};
    *rest = span_from(*rest, piece.length);
    response->chunk_left -= piece.length;
    if (!http_pass_body(response, piece))
        response->problem = "out of memory";
}

enum parse_result http_read_response_part(struct http_message *response, struct buffer *in,
                                          const bool *is_done)
{
    struct span rest = buffer_span(in);
    while (rest.length && !response->problem && !*is_done)
        (response->chunk_left ? take_chunk_data : take_line)(response, &rest);
    buffer_consume(in, buffer_length(in) - rest.length);
    return response->problem ? PARSE_INVALID : *is_done ? PARSE_DONE : PARSE_NEED_MORE;
}
