#include "review/page/web_server.h"

#include "base/fd.h"
#include "proxy/host_socket.h"
#include "proxy/http/message.h"
#include "proxy/io/platform.h"
#include "proxy/io/watch.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    MOST_CLIENTS = 64,
    MOST_BODY_BYTES = 16 * 1024,
    MOST_RESPONSE_BYTES = 512 << 20,
    TIMEOUT_MS = 30000,
};

struct web_client {
    LIST_ENTRY(web_client) link;
    struct web_server *server;
    struct stream *stream;
    struct timer deadline;
    struct http_message head;
    bool has_head, is_answered;
};

static void close_client(struct web_client *client)
{
    LIST_REMOVE(client, link);
    stream_close(&client->stream);
    timer_stop(&client->deadline);
    http_message_clear(&client->head);
    free(client);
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

static const char *reason_to_refuse(const struct web_server *server,
                                    const struct http_message *head)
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

static void send_response(struct web_client *client, struct web_response *response)
{
    struct span policy = client->server->content_policy;
    struct buffer *out = &client->stream->out;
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
    client->is_answered = true;
}

static void answer_if_whole(struct web_client *client)
{
    struct web_server *server = client->server;
    struct http_message *head = &client->head;
    enum parse_result parsed =
        client->has_head ? PARSE_DONE : http_read_head(head, &client->stream->in);
    if (parsed == PARSE_NEED_MORE)
        return;
    client->has_head = true;
    struct web_response response = {
        HTTP_STATUS_FORBIDDEN, "text/plain", {.limit = MOST_RESPONSE_BYTES}};
    const char *refusal = parsed == PARSE_INVALID ? head->problem : reason_to_refuse(server, head);
    struct span body = buffer_span(&client->stream->in);
    if (refusal) {
        buffer_add_text(&response.body, refusal);
    } else if (body.length >= head->content_length) {
        struct span target = http_start_text(head);
        struct web_request request = {http_method(head),
                                      {target.data, span_find(target, "?")},
                                      {body.data, (size_t)head->content_length}};
        server->answer(server->owner, &request, &response);
    } else {
        return;
    }
    send_response(client, &response);
}

static void on_client(void *owner)
{
    struct web_client *client = owner;
    enum io result = IO_DONE;
    while (!client->is_answered && (result = stream_fill(client->stream)) == IO_DONE)
        answer_if_whole(client);
    if (client->is_answered && (result = stream_shut(client->stream)) == IO_DONE)
        result = stream_discard(client->stream);
    if (result == IO_WAIT && !client->deadline.expired)
        stream_watch(client->stream);
    else
        close_client(client);
}

/* The oldest make room, so that idle connections of another user cannot lock this one out. */
static void close_oldest_clients(struct web_server *server)
{
    size_t count = 0;
    for (struct web_client *client = LIST_FIRST(&server->clients), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        if (++count >= MOST_CLIENTS)
            close_client(client);
    }
}

static void on_connection(void *owner)
{
    struct web_server *server = owner;
    close_oldest_clients(server);
    AUTO_CLOSE int fd = platform_accept(server->listener, &(union socket_address){0});
    struct web_client *client = fd < 0 ? NULL : calloc(1, sizeof *client);
    if (!client)
        return;
    struct waker waker = {on_client, client};
    client->server = server;
    http_message_init(&client->head, HTTP_REQUEST);
    LIST_INSERT_HEAD(&server->clients, client, link);
    timer_start(&client->deadline, server->loop, TIMEOUT_MS, waker);
    if ((client->stream = stream_open(server->loop, fd_take(&fd), waker)))
        on_client(client);
    else
        close_client(client);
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
    server->watch =
        watch_start(server->loop, server->listener, (struct waker){on_connection, server});
    return server->watch || fail_errno(err, "cannot serve");
}

void web_server_stop(struct web_server *server)
{
    for (struct web_client *client = LIST_FIRST(&server->clients), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        close_client(client);
    }
    watch_stop(&server->watch);
    fd_close(&server->listener);
}
