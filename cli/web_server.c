#include "cli/web_server.h"

#include "base/fd.h"
#include "proxy/host_socket.h"
#include "proxy/http/message.h"
#include "proxy/io/platform.h"
#include "proxy/io/watch.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    MOST_VISITORS = 64,
    MOST_BODY_BYTES = 16 * 1024,
    MOST_RESPONSE_BYTES = 512 << 20,
    PATIENCE_MS = 30000,
};

struct visitor {
    LIST_ENTRY(visitor) link;
    struct web_server *server;
    struct stream *stream;
    struct timer deadline;
    struct http_message head;
    bool has_head, is_answered;
};

static void see_off(struct visitor *visitor)
{
    LIST_REMOVE(visitor, link);
    stream_close(&visitor->stream);
    timer_stop(&visitor->deadline);
    http_message_clear(&visitor->head);
    free(visitor);
}

/* Another site can make its own name lead here, but cannot make the browser send this one. */
static bool names_server(const struct web_server *server, const char *scheme, struct span value)
{
    char by_address[48];
    char by_name[48];
    text_format(by_address, sizeof by_address, "%s127.0.0.1:%u", scheme, server->port);
    text_format(by_name, sizeof by_name, "%slocalhost:%u", scheme, server->port);
    return span_equals(value, by_address) || span_equals(value, by_name);
}

static bool shows_token(const struct web_server *server, const struct http_message *head)
{
    struct span target = http_start_text(head);
    struct span shown = span_from(target, span_find(target, "?"));
    if (span_starts_nocase(shown, "?token="))
        return span_equals_secretly(span_from(shown, strlen("?token=")), server->token);
    return http_find_field(head, "Authorization", &shown) == 1 &&
           span_starts_nocase(shown, "Bearer ") &&
           span_equals_secretly(span_from(shown, strlen("Bearer ")), server->token);
}

static const char *find_objection(const struct web_server *server, const struct http_message *head)
{
    struct span value;
    if (http_find_field(head, "Host", &value) != 1 || !names_server(server, "", value))
        return "The Host is not this server's.";
    size_t origins = http_find_field(head, "Origin", &value);
    if (origins > 1 || (origins && !names_server(server, "http://", value)))
        return "The request comes from another page.";
    if (!shows_token(server, head))
        return "Use the whole URL that `sandy-net ui` printed.";
    return head->framing == HTTP_BODY_CHUNKED || head->content_length > MOST_BODY_BYTES
               ? "The body is too large."
               : NULL;
}

static void send_response(struct visitor *visitor, struct web_response *response)
{
    struct span policy = visitor->server->content_policy;
    struct buffer *out = &visitor->stream->out;
    out->limit = MOST_RESPONSE_BYTES;
    buffer_format(out,
                  "HTTP/1.1 %u %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n"
                  "Content-Security-Policy: %.*s; frame-ancestors 'none'\r\n"
                  "Cross-Origin-Opener-Policy: same-origin\r\n"
                  "Cross-Origin-Resource-Policy: same-origin\r\n"
                  "X-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n"
                  "Cache-Control: no-store\r\nConnection: close\r\n\r\n",
                  response->status, response->status == HTTP_STATUS_OK ? "OK" : "Refused",
                  response->type, buffer_length(&response->body), (int)policy.length, policy.data);
    buffer_add_span(out, buffer_span(&response->body));
    out->failed |= response->body.failed;
    buffer_clear(&response->body);
    visitor->is_answered = true;
}

static void answer_if_whole(struct visitor *visitor)
{
    struct web_server *server = visitor->server;
    struct http_message *head = &visitor->head;
    enum parse_result parsed =
        visitor->has_head ? PARSE_DONE : http_read_head(head, &visitor->stream->in);
    if (parsed == PARSE_NEED_MORE)
        return;
    visitor->has_head = true;
    struct web_response response = {
        HTTP_STATUS_FORBIDDEN, "text/plain", {.limit = MOST_RESPONSE_BYTES}};
    const char *objection = parsed == PARSE_INVALID ? head->problem : find_objection(server, head);
    struct span body = buffer_span(&visitor->stream->in);
    if (objection) {
        buffer_add_text(&response.body, objection);
    } else if (body.length >= head->content_length) {
        struct span target = http_start_text(head);
        struct web_request request = {http_method(head),
                                      {target.data, span_find(target, "?")},
                                      {body.data, (size_t)head->content_length}};
        server->answer(server->owner, &request, &response);
    } else {
        return;
    }
    send_response(visitor, &response);
}

static void on_visitor(void *owner)
{
    struct visitor *visitor = owner;
    enum io result = IO_DONE;
    while (!visitor->is_answered && (result = stream_fill(visitor->stream)) == IO_DONE)
        answer_if_whole(visitor);
    if (visitor->is_answered && (result = stream_shut(visitor->stream)) == IO_DONE)
        result = stream_discard(visitor->stream);
    if (result == IO_WAIT && !visitor->deadline.expired)
        stream_watch(visitor->stream);
    else
        see_off(visitor);
}

/* The oldest make room, so that idle connections of another user cannot lock this one out. */
static void make_room(struct web_server *server)
{
    size_t count = 0;
    for (struct visitor *visitor = LIST_FIRST(&server->visitors), *next; visitor; visitor = next) {
        next = LIST_NEXT(visitor, link);
        if (++count >= MOST_VISITORS)
            see_off(visitor);
    }
}

static void on_knock(void *owner)
{
    struct web_server *server = owner;
    make_room(server);
    AUTO_CLOSE int fd = platform_accept(server->listener);
    struct visitor *visitor = fd < 0 ? NULL : calloc(1, sizeof *visitor);
    if (!visitor)
        return;
    struct waker waker = {on_visitor, visitor};
    visitor->server = server;
    http_message_init(&visitor->head, HTTP_REQUEST);
    LIST_INSERT_HEAD(&server->visitors, visitor, link);
    timer_start(&visitor->deadline, server->loop, PATIENCE_MS, waker);
    if ((visitor->stream = stream_open(server->loop, fd_take(&fd), waker)))
        on_visitor(visitor);
    else
        see_off(visitor);
}

bool web_server_start(struct web_server *server, uint16_t port, struct error *err)
{
    uint8_t random[sizeof server->token / 2];
    struct endpoint address = {host_from_address(&IP_LOOPBACK_V4), port};
    if ((server->listener = host_listen(&address, NULL, err)) < 0)
        return false;
    server->port = address.port;
    if (getentropy(random, sizeof random) < 0)
        return fail_errno(err, "cannot make a token");
    text_hex(server->token, random, sizeof random);
    server->watch = watch_start(server->loop, server->listener, (struct waker){on_knock, server});
    return server->watch || fail_errno(err, "cannot serve");
}

void web_server_stop(struct web_server *server)
{
    for (struct visitor *visitor = LIST_FIRST(&server->visitors), *next; visitor; visitor = next) {
        next = LIST_NEXT(visitor, link);
        see_off(visitor);
    }
    watch_stop(&server->watch);
    fd_close(&server->listener);
}
