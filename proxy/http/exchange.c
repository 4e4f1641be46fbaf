#include "proxy/http/exchange.h"

#include "proxy/dial/parent.h"
#include "proxy/ending.h"
#include "proxy/http/filter.h"
#include "proxy/http/rewrite.h"
#include "proxy/http/route.h"
#include "proxy/inspect/handshakes.h"
#include "proxy/io/tls.h"
#include "proxy/tunnel/tunnel.h"

#include <string.h>

/* One direction: a message, and how far its body has come. */
struct half {
    struct http_message message;
    struct flow flow;
    bool more_chunks;
};

struct exchange {
    enum {
        READING_REQUEST,
        DIALLING,
        AWAITING_RESPONSE,
        RELAYING_RESPONSE,
    } phase;
    struct half request, response;
    struct request filtered;
    struct buffer sent_early;
    bool in_tunnel, captured;
    bool origin_reused;
    bool request_sent;
    bool client_stays, origin_stays;
};

static enum step refuse(struct connection *conn, const struct refusal *refusal)
{
    const struct exchange *exchange = conn->state;
    gate_log_refusal(conn, refusal);
    if (exchange->phase == RELAYING_RESPONSE)
        return ending_for_client(conn, ENDING_RESET);
    refusal_write_http(refusal, &conn->client->out);
    return ending_for_client(conn, ENDING_CLEAN);
}

static enum step refuse_because(struct connection *conn, enum refusal_kind kind, const char *what,
                                const char *why)
{
    const struct exchange *exchange = conn->state;
    bool has_target =
        exchange->in_tunnel || exchange->captured || exchange->phase != READING_REQUEST;
    struct refusal refusal;
    refusal_set(&refusal, kind, has_target ? &conn->target : NULL, "%s (%s)", what, why);
    return refuse(conn, &refusal);
}

static void finish_request(struct connection *conn, struct exchange *exchange)
{
    const struct half *up = &exchange->request;
    const struct half *down = &exchange->response;
    filter_finish(conn, &exchange->filtered, up->flow.taken + up->message.chunked_bytes,
                  down->flow.taken + down->message.chunked_bytes);
}

static void release_half(struct connection *conn, struct half *half)
{
    http_message_clear(&half->message);
    flow_release(&half->flow, &conn->proxy->pipes, NULL);
}

static void renew_half(struct connection *conn, struct half *half, llhttp_type_t type)
{
    release_half(conn, half);
    http_message_init(&half->message, type);
}

static void begin_body(struct half *half, uint64_t unstated_length)
{
    enum http_framing framing = half->message.framing;
    half->more_chunks = framing == HTTP_BODY_CHUNKED;
    half->flow.allowance =
        framing == HTTP_BODY_UNSTATED ? unstated_length : half->message.content_length;
}

static bool copy_chunks(struct half *half, struct stream *from, struct stream *to)
{
    enum parse_result parsed = http_copy_chunks(&half->message, &from->in, &to->out);
    half->more_chunks = parsed != PARSE_DONE;
    return parsed != PARSE_INVALID;
}

/* IO_DONE when all has been written. Bad chunks are a read error with `problem` set. */
static enum io pump_body(struct connection *conn, struct half *half, struct stream *from,
                         struct stream *to)
{
    if (half->more_chunks && flow_can_join(from, to) && !copy_chunks(half, from, to))
        return IO_READ_ERROR;
    enum io result;
    while ((result = flow_pump(&half->flow, &conn->proxy->pipes, from, to)) == IO_DONE &&
           half->more_chunks) {
        if (!buffer_length(&from->in) && (result = stream_fill(from)) != IO_DONE)
            break;
        if (!copy_chunks(half, from, to))
            return IO_READ_ERROR;
    }
    return result;
}

/* The next hop gets the host as it was judged, not as it was spelled. */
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
    judged.port = judged.port == HTTP_PORT ? 0 : judged.port;
    char authority[ENDPOINT_TEXT_SIZE];
    url.authority = span_of(endpoint_format(&judged, authority));
    AUTO_BUFFER struct buffer login = {0};
    parent_write_login(conn, &login);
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

    struct span early = buffer_span(&exchange->sent_early);
    while (span_starts_nocase(early, "\r") || span_starts_nocase(early, "\n"))
        early = span_from(early, 1);
    if (early.length > buffer_length(out) ||
        memcmp(buffer_span(out).data, early.data, early.length) != 0)
        return refuse_because(conn, REFUSAL_BAD_REQUEST, "malformed HTTP", "odd request line");
    buffer_consume(out, early.length);
    buffer_clear(&exchange->sent_early);

    begin_body(&exchange->request, 0);
    exchange->request_sent = false;
    exchange->phase = AWAITING_RESPONSE;
    return STEP_AGAIN;
}

static enum step await_dial(struct connection *conn, struct exchange *exchange)
{
    struct refusal refusal;
    enum dial_result result = dial_step(conn, &refusal);
    if (result == DIAL_WAIT)
        return STEP_WAIT;
    if (result == DIAL_REFUSED)
        return refuse(conn, &refusal);
    if (conn->reach == REACH_PLAIN_HTTP)
        return send_head(conn, exchange);
    buffer_add_text(&conn->client->out, "HTTP/1.1 200 Connection established\r\n\r\n");
    return tunnel_start(conn);
}

static enum step route(struct connection *conn, struct exchange *exchange)
{
    struct refusal refusal;
    timer_stop(&conn->deadline);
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
        return refuse(conn, &refusal);
    bool opens_tunnel = !target_is_fixed && conn->reach == REACH_TUNNEL;
    if (!opens_tunnel && !filter_request(conn, &exchange->filtered, &refusal))
        return refuse(conn, &refusal);
    if (conn->origin)
        return send_head(conn, exchange);
    exchange->origin_reused = false;
    exchange->phase = DIALLING;
    return STEP_AGAIN;
}

/* Between requests, an origin can only be saying goodbye. */
static bool origin_has_left(struct connection *conn)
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
        return refuse_because(conn, REFUSAL_BAD_REQUEST, "malformed HTTP", "the head is cut off");
    if (result != IO_WAIT || (conn->proxy->draining && !begun))
        return ending_for_client(conn, ENDING_CLEAN);
    if (conn->deadline.expired && conn->standing_refusal)
        return refuse(conn, conn->standing_refusal);
    if (conn->deadline.expired)
        return refuse_because(conn, REFUSAL_STALLED, "the request stalled", "in its head");
    return STEP_WAIT;
}

static enum step read_request(struct connection *conn, struct exchange *exchange)
{
    if (stream_flush(conn->client) == IO_WRITE_ERROR)
        return STEP_CLOSE;
    struct http_message *request = &exchange->request.message;
    enum parse_result result = http_read_head(request, &conn->client->in);
    if (result == PARSE_INVALID)
        return refuse_because(conn,
                              request->too_large ? REFUSAL_HEAD_TOO_LARGE : REFUSAL_BAD_REQUEST,
                              "malformed HTTP", request->problem);
    if (exchange->origin_reused && origin_has_left(conn)) {
        if (exchange->in_tunnel)
            return ending_for_client(conn, ENDING_CLEAN);
        connection_drop_origin(conn);
    }
    return result == PARSE_DONE ? route(conn, exchange) : await_request(conn, exchange);
}

static bool switches_protocol(const struct exchange *exchange)
{
    unsigned status = exchange->response.message.parser.status_code;
    bool connected = exchange->request.message.parser.method == HTTP_CONNECT && status / 100 == 2;
    return connected || status == HTTP_STATUS_SWITCHING_PROTOCOLS;
}

static void begin_response_body(struct exchange *exchange)
{
    const struct http_message *request = &exchange->request.message;
    const struct http_message *response = &exchange->response.message;
    unsigned status = response->parser.status_code;
    bool has_body = request->parser.method != HTTP_HEAD && status != HTTP_STATUS_NO_CONTENT &&
                    status != HTTP_STATUS_NOT_MODIFIED;
    if (has_body)
        begin_body(&exchange->response, FLOW_UNLIMITED);
    if (exchange->filtered.mask.disguises)
        *(exchange->response.more_chunks ? &exchange->response.message.mask
                                         : &exchange->response.flow.mask) =
            &exchange->filtered.mask;

    /* After an early answer, nobody knows whether the rest of the request will come. */
    bool reusable = exchange->request_sent && request->keep_alive &&
                    !(has_body && response->framing == HTTP_BODY_UNSTATED);
    exchange->origin_stays = reusable && response->keep_alive;
    exchange->client_stays = exchange->in_tunnel ? exchange->origin_stays : reusable;
    exchange->phase = RELAYING_RESPONSE;
}

/* The filter has seen the request, so a WebSocket needs no screen; what else follows does. */
static enum step switch_protocol(struct connection *conn, struct exchange *exchange)
{
    const struct request *filtered = &exchange->filtered;
    conn->forwards_http = false;
    flow_release(&exchange->request.flow, &conn->proxy->pipes, conn->origin);
    if (filtered->opens_websocket &&
        http_field_lists(&exchange->response.message, "Upgrade", span_of("websocket")))
        return tunnel_start_websocket(conn);
    return tunnel_start(conn);
}

static enum step pass_response_head(struct connection *conn, struct exchange *exchange)
{
    const struct http_message *request = &exchange->request.message;
    const struct http_message *response = &exchange->response.message;
    bool switching = switches_protocol(exchange);
    bool interim = !switching && response->parser.status_code < HTTP_STATUS_OK;
    if (switching && !http_wants_upgrade(request) && request->parser.method != HTTP_CONNECT)
        return refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer", "an upgrade unasked");
    filter_response(conn, &exchange->filtered, &exchange->response.message,
                    response->parser.status_code);
    if (!switching && !interim)
        begin_response_body(exchange);

    if (exchange->in_tunnel)
        http_write_response_as_is(response, &conn->client->out);
    else
        http_forward_response(response, exchange->client_stays, &conn->client->out);
    if (switching)
        return switch_protocol(conn, exchange);
    if (interim)
        renew_half(conn, &exchange->response, HTTP_RESPONSE);
    return STEP_AGAIN;
}

static enum step log_in_again(struct connection *conn, struct exchange *exchange)
{
    const struct http_message *request = &exchange->request.message;
    struct refusal refusal;
    bool body_is_spent = request->framing == HTTP_BODY_CHUNKED || request->content_length;
    if (parent_judge_failure(conn, &exchange->response.message, &refusal) != DIAL_AGAIN ||
        body_is_spent)
        return refuse(conn, &refusal);
    connection_drop_origin(conn);
    renew_half(conn, &exchange->response, HTTP_RESPONSE);
    exchange->origin_reused = false;
    exchange->phase = DIALLING;
    return STEP_AGAIN;
}

/* A 403 or 5xx may be the parent's or the origin's. Either way the client gets the page. */
static enum step pass_parents_response(struct connection *conn, struct exchange *exchange)
{
    const struct http_message *response = &exchange->response.message;
    unsigned status = response->parser.status_code;
    if (status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED)
        return log_in_again(conn, exchange);
    if (status == HTTP_STATUS_FORBIDDEN || status >= HTTP_STATUS_INTERNAL_SERVER_ERROR) {
        struct refusal refusal;
        parent_judge_failure(conn, response, &refusal);
        text_append(refusal.detail, sizeof refusal.detail, ", or passed that on from the host");
        gate_log_refusal(conn, &refusal);
    }
    return pass_response_head(conn, exchange);
}

static enum step read_response(struct connection *conn, struct exchange *exchange)
{
    enum io result = stream_flush(conn->client);
    if (result != IO_DONE)
        return result == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    struct http_message *response = &exchange->response.message;
    enum parse_result parsed = http_read_head(response, &conn->origin->in);
    if (parsed == PARSE_DONE)
        return (conn->forwards_http ? pass_parents_response : pass_response_head)(conn, exchange);
    if (parsed == PARSE_INVALID)
        return refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer", response->problem);

    result = stream_fill(conn->origin);
    if (result == IO_DONE || result == IO_WAIT)
        return result == IO_DONE ? STEP_AGAIN : STEP_WAIT;
    struct refusal refusal;
    if (conn->site && tls_failure(conn->origin)) {
        handshakes_blame_origin(conn, &refusal);
        return refuse(conn, &refusal);
    }
    /* Clients retry when a kept connection closes unanswered; a 502 would stop them. */
    if (!response->started &&
        (exchange->origin_reused || exchange->in_tunnel || conn->client->ended))
        return ending_for_client(conn, ENDING_CLEAN);
    if (!conn->forwards_http)
        return refuse_because(conn, REFUSAL_BAD_RESPONSE, "no answer",
                              tls_describe_failure(conn->origin));
    parent_refuse(conn, REFUSAL_PARENT_DOWN, &refusal, "gave no answer: %s",
                  tls_describe_failure(conn->origin));
    return refuse(conn, &refusal);
}

static enum step relay_response(struct connection *conn, struct exchange *exchange)
{
    struct half *response = &exchange->response;
    enum io result = pump_body(conn, response, conn->origin, conn->client);
    if (result == IO_WAIT || result == IO_WRITE_ERROR)
        return result == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    if (response->message.problem)
        return refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer", response->message.problem);
    /* An origin that says yes early may still be reading. */
    bool still_sending = !exchange->request_sent &&
                         response->message.parser.status_code < HTTP_STATUS_MULTIPLE_CHOICES &&
                         !conn->origin->write_error && !conn->client->ended &&
                         stream_discard(conn->origin) == IO_WAIT;
    if (result == IO_DONE && still_sending)
        return STEP_WAIT;
    if (result != IO_DONE || !exchange->client_stays)
        return ending_for_client(conn, result == IO_READ_ERROR ? ENDING_RESET : ENDING_CLEAN);

    finish_request(conn, exchange);
    if (!exchange->origin_stays)
        connection_drop_origin(conn);
    renew_half(conn, &exchange->request, HTTP_REQUEST);
    renew_half(conn, response, HTTP_RESPONSE);
    exchange->origin_reused = true;
    exchange->phase = READING_REQUEST;
    return STEP_AGAIN;
}

/* Sends the body, and afterwards watches for the client leaving. Else returns STEP_WAIT. */
static enum step relay_request(struct connection *conn, struct exchange *exchange)
{
    struct half *request = &exchange->request;
    enum io result = pump_body(conn, request, conn->client, conn->origin);
    if (request->message.problem)
        return refuse_because(conn, REFUSAL_BAD_REQUEST, "malformed HTTP",
                              request->message.problem);
    exchange->request_sent |= result == IO_DONE;
    if (result == IO_DONE && !buffer_length(&conn->client->in))
        result = stream_fill(conn->client);

    if (result == IO_WRITE_ERROR) /* the origin may have said why before it closed */
        stream_discard(conn->client);
    if (result == IO_READ_ERROR)
        return ending_for_origin(conn, ENDING_RESET);
    if (result == IO_END && conn->proxy->clients_gone)
        return ending_for_origin(conn, ENDING_CLEAN);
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
    enum step step = relay_request(conn, exchange);
    if (step != STEP_WAIT)
        return step;
    return (exchange->phase == AWAITING_RESPONSE ? read_response : relay_response)(conn, exchange);
}

static void exchange_leave(struct connection *conn)
{
    struct exchange *exchange = conn->state;
    finish_request(conn, exchange);
    release_half(conn, &exchange->request);
    release_half(conn, &exchange->response);
    buffer_clear(&exchange->sent_early);
}

static struct exchange *enter_exchange(struct connection *conn)
{
    static const struct stage stage = {exchange_step, exchange_leave, sizeof(struct exchange)};
    if (connection_enter(conn, &stage) == STEP_CLOSE)
        return NULL;
    struct exchange *exchange = conn->state;
    http_message_init(&exchange->request.message, HTTP_REQUEST);
    http_message_init(&exchange->response.message, HTTP_RESPONSE);
    return exchange;
}

enum step exchange_as_proxy(struct connection *conn)
{
    conn->via = "http";
    conn->reach = REACH_PLAIN_HTTP;
    return enter_exchange(conn) ? STEP_AGAIN : STEP_CLOSE;
}

enum step exchange_captured(struct connection *conn)
{
    conn->reach = REACH_PLAIN_HTTP;
    struct exchange *exchange = enter_exchange(conn);
    if (exchange)
        exchange->captured = true;
    return exchange ? STEP_AGAIN : STEP_CLOSE;
}

enum step exchange_in_tunnel(struct connection *conn, struct buffer sent_early)
{
    struct buffer whole = {0};
    buffer_add_span(&whole, buffer_span(&sent_early));
    buffer_add_span(&whole, buffer_span(&conn->client->in));
    buffer_clear(&conn->client->in);
    conn->client->in = whole;

    struct exchange *exchange = whole.failed ? NULL : enter_exchange(conn);
    if (!exchange) {
        buffer_clear(&sent_early);
        return STEP_CLOSE;
    }
    conn->is_opaque = false;
    exchange->in_tunnel = true;
    exchange->sent_early = sent_early;
    return STEP_AGAIN;
}
