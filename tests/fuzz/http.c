/*
 * HTTP/1: relays a stream as proxy/http/exchange.c does, but without sockets. The next hop must
 * read exactly the messages that were judged, however the stream is split. A stream that starts
 * with "HTTP/" is one of responses.
 */
#include "fuzz.h"
#include "strict_http.h"

#include "conf/host.h"
#include "proxy/http/rewrite.h"

enum next_hop {
    IN_TUNNEL,
    TO_ORIGIN,
    TO_PARENT,
    NEXT_HOP_COUNT,
};

struct relay {
    struct span unread;
    size_t piece;
    enum next_hop hop;
    struct buffer in, wire;
    struct buffer judged; /* in the form of strict_http_read's summary */
};

static bool fill(struct relay *relay)
{
    struct span piece = take_piece(&relay->unread, relay->piece);
    buffer_add_span(&relay->in, piece);
    return piece.length;
}

static void note_hosts(struct relay *relay, const struct http_message *message)
{
    struct http_field field;
    for (size_t position = 0; http_next_field(message, &position, &field);)
        if (span_equals_nocase(field.name, "Host"))
            buffer_format(&relay->judged, "%.*s\n", (int)field.value.length, field.value.data);
}

static bool forward_request(struct relay *relay, const struct http_message *request)
{
    struct http_url url;
    struct endpoint target;
    if (request->parser.method == HTTP_CONNECT || !http_split_url(http_start_text(request), &url) ||
        !endpoint_parse(url.authority, HTTP_PORT, &target, &(struct error){0}))
        return false;
    char authority[ENDPOINT_TEXT_SIZE];
    url.authority = span_of(endpoint_format(&target, authority));
    bool to_parent = relay->hop == TO_PARENT;
    http_forward_request(request, &url, to_parent ? &(struct buffer){0} : NULL, &relay->wire);
    buffer_format(&relay->judged, "%s %s%s%s%.*s HTTP/1.%u\n%s\n", http_method(request),
                  to_parent ? "http://" : "", to_parent ? authority : "",
                  span_starts_nocase(url.path, "/") ? "" : "/", (int)url.path.length, url.path.data,
                  request->parser.http_minor, authority);
    return true;
}

static bool pass_request_head(struct relay *relay, const struct http_message *request)
{
    if (relay->hop != IN_TUNNEL)
        return forward_request(relay, request);
    http_write_request_as_is(request, &relay->wire);
    buffer_format(&relay->judged, "%s %s HTTP/1.%u\n", http_method(request),
                  http_start_text(request).data, request->parser.http_minor);
    note_hosts(relay, request);
    return true;
}

static bool pass_response_head(struct relay *relay, const struct http_message *response)
{
    buffer_format(&relay->judged, "HTTP/1.%u %03u %s\n", response->parser.http_minor,
                  response->parser.status_code, http_start_text(response).data);
    if (relay->hop == IN_TUNNEL) {
        http_write_response_as_is(response, &relay->wire);
        note_hosts(relay, response);
    } else {
        http_forward_response(response, relay->hop == TO_ORIGIN, &relay->wire);
    }
    return true;
}

static bool pass_bytes(struct relay *relay, uint64_t length)
{
    while (buffer_length(&relay->in) < length)
        if (!fill(relay))
            return false;
    buffer_add(&relay->wire, buffer_span(&relay->in).data, (size_t)length);
    buffer_consume(&relay->in, (size_t)length);
    return true;
}

static bool pass_chunks(struct relay *relay, struct http_message *message)
{
    enum parse_result result;
    do
        result = http_copy_chunks(message, &relay->in, &relay->wire);
    while (result == PARSE_NEED_MORE && fill(relay));
    REQUIRE(result != PARSE_INVALID || message->problem);
    return result == PARSE_DONE;
}

static bool pass_message(struct relay *relay, struct http_message *message)
{
    bool is_request = !message->is_response;
    enum parse_result result;
    do
        result = http_read_head(message, &relay->in);
    while (result == PARSE_NEED_MORE && fill(relay));
    REQUIRE(result != PARSE_INVALID || message->problem);
    REQUIRE(result != PARSE_DONE || !message->is_ambiguous || !message->keep_alive);
    if (result != PARSE_DONE ||
        !(is_request ? pass_request_head : pass_response_head)(relay, message))
        return false;
    uint64_t length = 0;
    bool is_whole = true;
    if (is_request || strict_http_status_has_body(message->parser.status_code)) {
        is_whole = message->framing == HTTP_BODY_CHUNKED
                       ? pass_chunks(relay, message)
                       : pass_bytes(relay, message->content_length);
        length = message->content_length + message->chunked_bytes;
    }
    buffer_add_decimal(&relay->judged, length);
    buffer_add_u8(&relay->judged, '\n');
    return is_whole;
}

/* A message that is refused or cut off ends the connection, so only those before it count. */
static void relay_all(struct span input, size_t piece, enum next_hop hop, struct buffer *content)
{
    struct relay relay = {.unread = input, .piece = piece, .hop = hop};
    size_t wire_length;
    size_t judged_length;
    bool goes_on;
    do {
        wire_length = buffer_length(&relay.wire);
        judged_length = buffer_length(&relay.judged);
        struct http_message message;
        http_message_init(&message,
                          span_starts_nocase(input, "HTTP/") ? HTTP_RESPONSE : HTTP_REQUEST);
        goes_on = pass_message(&relay, &message);
        http_message_clear(&message);
    } while (goes_on);

    AUTO_BUFFER struct buffer seen = {0};
    strict_http_read((struct span){buffer_span(&relay.wire).data, wire_length}, &seen, content);
    REQUIRE(same_bytes(buffer_span(&seen),
                       (struct span){buffer_span(&relay.judged).data, judged_length}));
    buffer_clear(&relay.in);
    buffer_clear(&relay.wire);
    buffer_clear(&relay.judged);
}

void relay_http(struct span input, size_t piece, struct buffer *content)
{
    for (enum next_hop hop = 0; hop < NEXT_HOP_COUNT; hop++)
        relay_all(input, piece, hop, content);
}

void fuzz_http(struct span input)
{
    AUTO_BUFFER struct buffer at_once = {0};
    AUTO_BUFFER struct buffer in_pieces = {0};
    relay_http(input, input.length, &at_once);
    relay_http(input, 1 + choice_from(input, 12), &in_pieces);
    REQUIRE(same_content(&at_once, &in_pieces));
}
