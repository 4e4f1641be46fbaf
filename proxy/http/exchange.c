#include "proxy/http/exchange.h"

#include "proxy/dial/dial.h"
#include "proxy/dial/parent_login.h"
#include "proxy/http/response.h"
#include "proxy/http/rewrite.h"
#include "proxy/http/route.h"
#include "proxy/origin.h"
#include "proxy/tls/failure.h"
#include "proxy/tls/layer.h"

#include <string.h>

/* The next hop gets the canonical host that the policy checked, not the client's spelling. */
static void forward_head(struct connection *conn, const struct http_message *request)
{
    struct http_url url;
    if (!http_split_url(http_start_text(request), &url))
        url.path = http_start_text(request);
    struct endpoint judged = conn->target;
    struct span named;
    struct endpoint site;
    if (((const struct exchange *)conn->state)->captured &&
        http_find_field(request, "Host", &named) &&
        endpoint_parse(named, judged.port, &site, &(struct error){0}) &&
        !host_is_address(&site.host) && !host_is_loopback(&site.host))
        judged.host = site.host;
    if (judged.port == (conn->reach == REACH_HTTPS ? HTTPS_PORT : HTTP_PORT))
        judged.port = 0;
    char authority[ENDPOINT_TEXT_SIZE];
    url.authority = span_of(endpoint_format(&judged, authority));
    AUTO_BUFFER struct buffer login = {0};
    parent_login_write(conn, &login);
    http_forward_request(request, &url, conn->forwards_http ? &login : NULL, &conn->origin->out);
}

static enum step send_head(struct connection *conn, struct exchange *exchange)
{
    const struct http_message *request = &exchange->request.message;
    struct buffer *out = &conn->origin->out;
    if (exchange->in_tunnel)
        http_write_request_as_is(request, out);
    else
        forward_head(conn, request);

    struct span early = buffer_span(&conn->sent_early);
    while (span_starts_nocase(early, "\r") || span_starts_nocase(early, "\n"))
        early = span_from(early, 1);
    if (early.length > buffer_length(out) ||
        memcmp(buffer_span(out).data, early.data, early.length) != 0)
        return exchange_refuse_because(conn, REFUSAL_BAD_REQUEST, "malformed HTTP",
                                       "odd request line");
    buffer_consume(out, early.length);
    buffer_clear(&conn->sent_early);

    if (exchange->is_repeated) {
        buffer_add_span(out, buffer_span(&exchange->kept.bytes));
    } else {
        http_direction_begin_body(&exchange->request, 0);
        exchange->kept.is_whole = conn->forwards_http;
    }
    exchange->request_sent = false;
    exchange->phase = AWAITING_RESPONSE;
    return STEP_AGAIN;
}

static enum step start_tls(struct connection *conn, struct exchange *exchange)
{
    struct proxy *proxy = conn->proxy;
    if (!tls_start_client(conn->origin, proxy_trust_context(proxy), &conn->target.host,
                          span_of("\10http/1.1")))
        return exchange_refuse_because(conn, REFUSAL_OVERLOADED, "cannot start TLS",
                                       "out of memory");
    connection_set_deadline(conn, proxy->settings.policy->connect_timeout_ms);
    exchange->phase = VERIFYING_ORIGIN;
    return STEP_AGAIN;
}

static enum step verify_origin(struct connection *conn, struct exchange *exchange)
{
    enum io result = tls_handshake(conn->origin);
    if (result == IO_WAIT && !conn->deadline.expired)
        return STEP_WAIT;
    timer_stop(&conn->deadline);
    if (result == IO_DONE)
        return send_head(conn, exchange);
    if (result == IO_WAIT)
        return exchange_refuse_because(conn, REFUSAL_TIMEOUT, "no TLS handshake",
                                       "within the --connect-timeout");
    struct refusal refusal;
    tls_explain_origin_failure(conn, &refusal);
    return exchange_refuse(conn, &refusal);
}

static enum step await_dial(struct connection *conn, struct exchange *exchange)
{
    struct refusal refusal;
    enum dial_result result = dial_step(conn, &refusal);
    if (result == DIAL_WAIT)
        return STEP_WAIT;
    if (result == DIAL_REFUSED)
        return exchange_refuse(conn, &refusal);
    if (conn->reach == REACH_PLAIN_HTTP)
        return send_head(conn, exchange);
    if (conn->reach == REACH_HTTPS)
        return start_tls(conn, exchange);
    buffer_add_text(&conn->client->out, "HTTP/1.1 200 Connection established\r\n\r\n");
    return STAGE_TUNNEL;
}

static enum step route(struct connection *conn, struct exchange *exchange)
{
    struct refusal refusal;
    timer_stop(&conn->deadline);
    exchange->is_repeated = false;
    conn->login.tried = 0;
    struct http_message *head = &exchange->request.message;
    bool target_is_fixed = exchange->in_tunnel || exchange->captured;
    exchange->filtered = (struct request){
        .method = http_method(head),
        .target = http_start_text(head),
        .head = head,
        .has_body = head->framing == HTTP_BODY_CHUNKED || head->content_length,
        .names_own_hosts = target_is_fixed,
    };
    if (!target_is_fixed && !route_proxy_request(conn, head, &refusal))
        return exchange_refuse(conn, &refusal);
    bool opens_tunnel = !target_is_fixed && conn->reach == REACH_TUNNEL;
    if (!opens_tunnel && !filter_request(conn, &exchange->filtered, &refusal))
        return exchange_refuse(conn, &refusal);
    if (conn->origin)
        return send_head(conn, exchange);
    exchange->origin_reused = false;
    exchange->phase = DIALLING;
    return STEP_AGAIN;
}

/* An origin has nothing to send between requests, so any input means that it is closing. */
static bool origin_has_closed(struct connection *conn)
{
    return conn->origin &&
           (buffer_length(&conn->origin->in) || stream_fill(conn->origin) != IO_WAIT);
}

static enum step await_request(struct connection *conn, struct exchange *exchange)
{
    bool begun = exchange->request.message.started;
    if (begun && !conn->deadline.handle)
        connection_set_deadline(conn, HANDSHAKE_MS);
    enum io result = stream_fill(conn->client);
    if (result == IO_DONE)
        return STEP_AGAIN;
    if (result == IO_END && begun)
        return exchange_refuse_because(conn, REFUSAL_BAD_REQUEST, "malformed HTTP",
                                       "the head is cut off");
    if (result != IO_WAIT || (conn->proxy->draining && !begun))
        return STAGE_CLOSE_CLIENT;
    if (conn->deadline.expired && conn->origin_failure)
        return exchange_refuse(conn, conn->origin_failure);
    if (conn->deadline.expired)
        return exchange_refuse_because(conn, REFUSAL_STALLED, "the request stalled", "in its head");
    return STEP_WAIT;
}

static enum step read_request(struct connection *conn, struct exchange *exchange)
{
    if (stream_flush(conn->client) == IO_WRITE_ERROR)
        return STEP_CLOSE;
    struct http_message *request = &exchange->request.message;
    enum parse_result result = http_read_head(request, &conn->client->in);
    if (result == PARSE_INVALID)
        return exchange_refuse_because(
            conn, request->too_large ? REFUSAL_HEAD_TOO_LARGE : REFUSAL_BAD_REQUEST,
            "malformed HTTP", request->problem);
    if (exchange->origin_reused && origin_has_closed(conn)) {
        if (exchange->in_tunnel)
            return STAGE_CLOSE_CLIENT;
        origin_close(conn);
    }
    return result == PARSE_DONE ? route(conn, exchange) : await_request(conn, exchange);
}

/* Sends the body, and afterwards watches for the client leaving. Else returns STEP_WAIT. */
static enum step relay_request(struct connection *conn, struct exchange *exchange)
{
    struct http_direction *request = &exchange->request;
    enum io result = kept_body_copy(conn, &exchange->kept, request);
    if (request->message.problem)
        return exchange_refuse_because(conn, REFUSAL_BAD_REQUEST, "malformed HTTP",
                                       request->message.problem);
    exchange->request_sent |= result == IO_DONE;
    if (result == IO_DONE && !buffer_length(&conn->client->in))
        result = stream_fill(conn->client);

    if (result == IO_WRITE_ERROR) /* the origin may have said why before it closed */
        stream_discard(conn->client);
    if (result == IO_READ_ERROR)
        return STAGE_RESET_ORIGIN;
    if (result == IO_END && conn->proxy->clients_gone)
        return STAGE_CLOSE_ORIGIN;
    if (result == IO_END)
        stream_shut(conn->origin);
    return STEP_WAIT;
}

static enum step exchange_step(struct connection *conn)
{
    struct exchange *exchange = conn->state;
    if (exchange->phase == READING_REQUEST)
        return read_request(conn, exchange);
    if (exchange->phase == DIALLING)
        return await_dial(conn, exchange);
    if (exchange->phase == VERIFYING_ORIGIN)
        return verify_origin(conn, exchange);
    enum step step = relay_request(conn, exchange);
    if (step != STEP_WAIT)
        return step;
    return (exchange->phase == AWAITING_RESPONSE ? exchange_read_response
                                                 : exchange_relay_response)(conn, exchange);
}

static void exchange_leave(struct connection *conn)
{
    struct exchange *exchange = conn->state;
    exchange_finish_request(conn, exchange);
    kept_body_drop(conn, &exchange->kept);
    http_direction_release(conn, &exchange->request);
    http_direction_release(conn, &exchange->response);
}

static struct exchange *init_exchange(struct connection *conn)
{
    struct exchange *exchange = conn->state;
    http_message_init(&exchange->request.message, HTTP_REQUEST);
    http_message_init(&exchange->response.message, HTTP_RESPONSE);
    return exchange;
}

static bool enter_as_proxy(struct connection *conn)
{
    conn->via = "http";
    conn->reach = REACH_PLAIN_HTTP;
    init_exchange(conn);
    return true;
}

static bool enter_captured(struct connection *conn)
{
    conn->reach = REACH_PLAIN_HTTP;
    init_exchange(conn)->captured = true;
    return true;
}

/* The parser needs the whole request line, so what was sent early goes back before the input. */
static bool enter_in_tunnel(struct connection *conn)
{
    struct buffer whole = {0};
    buffer_add_span(&whole, buffer_span(&conn->sent_early));
    buffer_add_span(&whole, buffer_span(&conn->client->in));
    buffer_clear(&conn->client->in);
    conn->client->in = whole;
    conn->is_opaque = false;
    init_exchange(conn)->in_tunnel = true;
    return !whole.failed;
}

/* Between two requests. */
static bool is_idle(const struct connection *conn)
{
    const struct exchange *exchange = conn->state;
    const struct http_message *next = &exchange->request.message;
    return exchange->phase == READING_REQUEST && exchange->origin_reused && !next->started &&
           !next->head_bytes;
}

static void resume(struct connection *conn)
{
    struct exchange *exchange = init_exchange(conn);
    exchange->captured = conn->stage == &stage_http_captured;
    exchange->in_tunnel = conn->stage == &stage_http_in_tunnel;
    exchange->origin_reused = true;
}

const struct stage stage_http_proxy = {enter_as_proxy,          exchange_step, exchange_leave,
                                       sizeof(struct exchange), is_idle,       resume};
const struct stage stage_http_captured = {enter_captured,          exchange_step, exchange_leave,
                                          sizeof(struct exchange), is_idle,       resume};
const struct stage stage_http_in_tunnel = {enter_in_tunnel,         exchange_step, exchange_leave,
                                           sizeof(struct exchange), is_idle,       resume};
