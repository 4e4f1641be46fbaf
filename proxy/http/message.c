#include "proxy/http/message.h"

#include <string.h>

static int on_text(llhttp_t *parser, const char *at, size_t length)
{
    struct http_message *message = parser->data;
    buffer_add(&message->text, at, length);
    return message->text.failed || memchr(at, '\0', length) ? -1 : 0;
}

static int on_text_end(llhttp_t *parser)
{
    struct http_message *message = parser->data;
    buffer_add_u8(&message->text, '\0');
    return message->text.failed ? -1 : 0;
}

static void write_chunk(struct span piece, struct buffer *out)
{
    if (piece.length) {
        buffer_format(out, "%zx\r\n", piece.length);
        buffer_add_span(out, piece);
        buffer_add_text(out, "\r\n");
    }
}

bool http_pass_body(struct http_message *message, struct span piece)
{
    message->chunked_bytes += piece.length;
    AUTO_BUFFER struct buffer masked = {0};
    if (message->mask) {
        mask_pass(message->mask, piece, &masked);
        piece = buffer_span(&masked);
    }
    if (message->drops_framing)
        buffer_add_span(message->body_out, piece);
    else if (message->body_out)
        write_chunk(piece, message->body_out);
    return !masked.failed;
}

static int on_body(llhttp_t *parser, const char *at, size_t length)
{
    return http_pass_body(parser->data, (struct span){at, length}) ? 0 : -1;
}

static int on_message_complete(llhttp_t *parser)
{
    struct http_message *message = parser->data;
    message->body_ended = true;
    return HPE_PAUSED;
}

void http_message_init(struct http_message *message, llhttp_type_t type)
{
    static const llhttp_settings_t settings = {
        .on_url = on_text,
        .on_url_complete = on_text_end,
        .on_header_field = on_text,
        .on_header_field_complete = on_text_end,
        .on_header_value = on_text,
        .on_header_value_complete = on_text_end,
        .on_body = on_body,
        .on_message_complete = on_message_complete,
    };
    *message = (struct http_message){.is_response = type == HTTP_RESPONSE};
    message->text.limit =
        2 * (message->is_response ? HTTP_MOST_RESPONSE_BYTES : HTTP_MOST_HEAD_BYTES);
    llhttp_init(&message->parser, type, &settings);
    message->parser.data = message;
}

void http_message_clear(struct http_message *message)
{
    buffer_clear(&message->text);
    buffer_clear(&message->line);
}

const char *http_method(const struct http_message *request)
{
    return llhttp_method_name((llhttp_method_t)request->parser.method);
}

static enum parse_result invalid(struct http_message *message, const char *problem)
{
    message->problem = problem;
    return PARSE_INVALID;
}

/* llhttp 8 lets folded lines and empty names through (CVE-2024-27982), and bare LF too. */
static const char *line_problem(char previous, char byte)
{
    if ((previous == '\r') != (byte == '\n'))
        return "lines must end in CR LF";
    if (previous == '\n' && (byte == ' ' || byte == '\t'))
        return "a header is folded over two lines";
    return previous == '\n' && byte == ':' ? "a header has no name" : NULL;
}

/* How many of `bytes` belong to the head. Stops at a problem. */
static size_t scan_head(struct http_message *message, struct span bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        char byte = bytes.data[i];
        if ((message->problem = line_problem(message->previous_byte, byte)))
            return i;
        /* `head_ended` first means that this line is empty so far. */
        if (byte == '\n' && message->head_ended)
            return i + 1;
        message->head_ended = message->started && message->previous_byte == '\n' && byte == '\r';
        message->started |= byte != '\r' && byte != '\n';
        message->previous_byte = byte;
    }
    return SIZE_MAX;
}

static enum parse_result read_framing(struct http_message *message)
{
    struct span coding;
    struct span length;
    size_t codings = http_find_field(message, "Transfer-Encoding", &coding);
    size_t lengths = http_find_field(message, "Content-Length", &length);
    if (codings + lengths > 1)
        return invalid(message, "the length of the body is stated more than once");
    if (codings && (!span_equals_nocase(coding, "chunked") || !message->parser.http_minor ||
                    !(message->parser.flags & F_CHUNKED || message->body_ended)))
        return invalid(message, "the only transfer coding is chunked, in HTTP/1.1");
    if (lengths && !span_to_number(length, INT64_MAX, &message->content_length))
        return invalid(message, "Content-Length is not a number");
    message->framing = codings   ? HTTP_BODY_CHUNKED
                       : lengths ? HTTP_BODY_LENGTH
                                 : HTTP_BODY_UNSTATED;
    return PARSE_DONE;
}

bool http_asks_to_stay(const struct http_message *message)
{
    return !http_field_lists(message, "Connection", span_of("close")) &&
           (message->parser.http_minor ||
            http_field_lists(message, "Connection", span_of("keep-alive")));
}

static enum parse_result finish_head(struct http_message *message)
{
    if (message->parser.http_major != 1 || message->parser.http_minor > 1)
        return invalid(message, "only HTTP/1.0 and HTTP/1.1 are spoken here");
    message->trailers_at = buffer_length(&message->text);
    message->keep_alive = http_asks_to_stay(message);
    return read_framing(message);
}

static bool execute(struct http_message *message, struct span bytes, size_t *used)
{
    llhttp_errno_t result = llhttp_execute(&message->parser, bytes.data, bytes.length);
    *used = bytes.length;
    if (result == HPE_PAUSED || result == HPE_PAUSED_UPGRADE)
        *used = (size_t)(llhttp_get_error_pos(&message->parser) - bytes.data);
    else if (result != HPE_OK)
        message->problem = llhttp_get_error_reason(&message->parser);
    return result == HPE_OK || result == HPE_PAUSED || result == HPE_PAUSED_UPGRADE;
}

/*
 * Strict llhttp rejects UTF-8 in a request target, but curl sends it. So llhttp is given an 'x' for
 * each such byte, and the real byte is then put back.
 */
static bool execute_head(struct http_message *message, struct span bytes, size_t *used)
{
    size_t done = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        if ((uint8_t)bytes.data[i] < 0x80)
            continue;
        if (!execute(message, (struct span){bytes.data + done, i - done}, used))
            return false;
        done = i;
        size_t length = buffer_length(&message->text);
        if (!length || memchr(buffer_span(&message->text).data, '\0', length))
            break; /* not in the target */
        if (!execute(message, span_of("x"), used))
            return false;
        message->text.memory[message->text.end - 1] = bytes.data[done++];
    }
    bool fine = execute(message, span_from(bytes, done), used);
    *used += done;
    return fine;
}

enum parse_result http_read_head(struct http_message *message, struct buffer *in)
{
    if (message->is_response)
        return http_read_response_part(message, in, &message->head_ended);
    struct span bytes = buffer_span(in);
    size_t room = HTTP_MOST_HEAD_BYTES - message->head_bytes;
    bool overflows = bytes.length > room;
    bytes.length = SMALLER(bytes.length, room);
    size_t head_length = scan_head(message, bytes);
    bytes.length = SMALLER(bytes.length, head_length);

    /* llhttp's error is reported first, since it describes non-HTTP input better. */
    size_t used;
    if (!execute_head(message, bytes, &used) || message->problem)
        return PARSE_INVALID;
    if (used != bytes.length || (message->body_ended && head_length == SIZE_MAX))
        return invalid(message, "the head ends early");
    message->head_bytes += used;
    buffer_consume(in, used);
    if (head_length != SIZE_MAX)
        return finish_head(message);
    message->too_large = overflows;
    return overflows ? invalid(message, "the head is over 64 KiB") : PARSE_NEED_MORE;
}

/* RFC 9110, section 6.5.1: trailers must not affect framing or routing. */
static void write_trailers(const struct http_message *message, struct buffer *out)
{
    buffer_add_text(out, "0\r\n");
    struct http_field field;
    for (size_t position = message->trailers_at; http_next_field(message, &position, &field);) {
        if (!field.name.length || span_find(field.value, "\r\n") < field.value.length ||
            span_equals_nocase(field.name, "Host") ||
            span_equals_nocase(field.name, "Content-Length") ||
            span_equals_nocase(field.name, "Transfer-Encoding"))
            continue;
        buffer_format(out, "%.*s: %.*s\r\n", (int)field.name.length, field.name.data,
                      (int)field.value.length, field.value.data);
    }
    buffer_add_text(out, "\r\n");
}

static enum parse_result read_request_chunks(struct http_message *request, struct buffer *in)
{
    size_t used = 0;
    if (!request->body_ended && !execute(request, buffer_span(in), &used))
        return PARSE_INVALID;
    buffer_consume(in, used);
    return request->body_ended ? PARSE_DONE : PARSE_NEED_MORE;
}

enum parse_result http_copy_chunks(struct http_message *message, struct buffer *in,
                                   struct buffer *out)
{
    message->body_out = out;
    enum parse_result result = message->is_response
                                   ? http_read_response_part(message, in, &message->body_ended)
                                   : read_request_chunks(message, in);
    if (result != PARSE_DONE || message->drops_framing)
        return result;
    if (message->mask) {
        write_chunk(buffer_span(&message->mask->held), out);
        replacements_apply(message->mask->replacements, buffer_bytes(&message->text),
                           buffer_length(&message->text));
    }
    write_trailers(message, out);
    return PARSE_DONE;
}
