#include "proxy/http/response.h"

#include "proxy/dial/parent_login.h"
#include "proxy/http/rewrite.h"
#include "proxy/origin.h"
#include "proxy/tls/failure.h"
#include "proxy/tls/layer.h"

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
    bool has_body = http_response_has_body(response);
    if (has_body)
        http_direction_begin_body(&exchange->response, FLOW_UNLIMITED);
    if (exchange->filtered.mask.replacements)
        *(exchange->response.more_chunks ? &exchange->response.message.mask
                                         : &exchange->response.flow.mask) =
            &exchange->filtered.mask;

    /* A client that is answered during its upload may never send the rest. */
    bool reusable = exchange->request_sent && request->keep_alive &&
                    !(has_body && response->framing == HTTP_BODY_UNSTATED);
    exchange->origin_stays = reusable && response->keep_alive;
    exchange->client_stays = exchange->in_tunnel ? exchange->origin_stays : reusable;
    exchange->phase = RELAYING_RESPONSE;
}

static bool opens_websocket(const struct exchange *exchange)
{
    return exchange->filtered.opens_websocket &&
           http_field_lists(&exchange->response.message, "Upgrade", span_of("websocket"));
}

/* The filter has checked a WebSocket's request. After any other switch, the tunnel checks bytes. */
static enum step switch_protocol(struct connection *conn, struct exchange *exchange)
{
    conn->forwards_http = false;
    conn->reach = REACH_TUNNEL;
    flow_release(&exchange->request.flow, &conn->proxy->pipes, conn->origin);
    return opens_websocket(exchange) ? STAGE_WEBSOCKET : STAGE_TUNNEL;
}

static enum step pass_response_head(struct connection *conn, struct exchange *exchange)
{
    const struct http_message *request = &exchange->request.message;
    struct http_message *response = &exchange->response.message;
    bool switching = switches_protocol(exchange);
    bool interim = !switching && response->parser.status_code < HTTP_STATUS_OK;
    if (switching && !http_wants_upgrade(request) && request->parser.method != HTTP_CONNECT)
        return exchange_refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer",
                                       "an upgrade unasked");
    if (response->is_compressed && exchange->filtered.mask.replacements)
        return exchange_refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer",
                                       "its transfer coding could hide a secret");
    /* A tunnel that is not inspected has no mask. */
    if (switching && conn->reach == REACH_HTTPS && exchange->filtered.mask.replacements &&
        !opens_websocket(exchange))
        return exchange_refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer",
                                       "an upgrade to no WebSocket could hide a secret");
    filter_response(conn, &exchange->filtered, response, response->parser.status_code);
    if (!switching && !interim)
        begin_response_body(exchange);
    if (!switching && !interim && response->is_ambiguous && exchange->in_tunnel) {
        http_drop_field(response, "Connection");
        http_add_field(response, span_of("Connection"), span_of("close"));
    }

    if (exchange->in_tunnel)
        http_write_response_as_is(response, &conn->client->out);
    else
        http_forward_response(response, exchange->client_stays, &conn->client->out);
    if (switching)
        return switch_protocol(conn, exchange);
    if (interim)
        http_direction_reset(conn, &exchange->response, HTTP_RESPONSE);
    return STEP_AGAIN;
}

static enum step log_in_again(struct connection *conn, struct exchange *exchange)
{
    struct refusal refusal;
    /* The login of a connection that has served earlier requests may merely have expired. */
    bool may_have_expired = exchange->origin_reused && conn->login.kind != LOGIN_BASIC;
    if ((parent_judge_failure(conn, &exchange->response.message, &refusal) != DIAL_AGAIN &&
         !may_have_expired) ||
        !exchange->kept.is_whole)
        return exchange_refuse(conn, &refusal);
    conn->redials_parent = exchange->is_repeated = true;
    origin_close(conn);
    http_direction_reset(conn, &exchange->response, HTTP_RESPONSE);
    exchange->origin_reused = false;
    exchange->phase = DIALLING;
    return STEP_AGAIN;
}

/* A 403 or 5xx may be the parent's or the origin's. Either way the client gets the page. */
static enum step pass_parents_response(struct connection *conn, struct exchange *exchange)
{
    const struct http_message *response = &exchange->response.message;
    unsigned status = response->parser.status_code;
    parent_memory_of(&conn->proxy->parent_memories, &conn->parent->endpoint)->has_answered = true;
    if (status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED)
        return log_in_again(conn, exchange);
    if (status != HTTP_STATUS_CONTINUE)
        kept_body_drop(conn, &exchange->kept);
    if (status == HTTP_STATUS_FORBIDDEN || status >= HTTP_STATUS_INTERNAL_SERVER_ERROR) {
        struct refusal refusal;
        parent_judge_failure(conn, response, &refusal);
        text_append(refusal.detail, sizeof refusal.detail, ", or passed that on from the host");
        gate_log_refusal(conn, &refusal);
    }
    return pass_response_head(conn, exchange);
}

/* Not over TLS, where browsers too take that for a head that someone has cut short. */
static bool may_end_without_blank_line(const struct connection *conn,
                                       const struct http_message *response)
{
    return !conn->origin->tls && response->awaited == HTTP_AWAITS_FIELD &&
           !buffer_length(&response->line) && response->parser.status_code >= HTTP_STATUS_OK &&
           response->request_method != HTTP_CONNECT;
}

enum step exchange_read_response(struct connection *conn, struct exchange *exchange)
{
    enum io result = stream_flush(conn->client);
    if (result != IO_DONE)
        return result == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    struct http_message *response = &exchange->response.message;
    response->request_method = (llhttp_method_t)exchange->request.message.parser.method;
    enum parse_result parsed = http_read_head(response, &conn->origin->in);
    if (parsed == PARSE_DONE)
        return (conn->forwards_http ? pass_parents_response : pass_response_head)(conn, exchange);
    if (parsed == PARSE_INVALID)
        return exchange_refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer", response->problem);

    result = stream_fill(conn->origin);
    if (result == IO_DONE || result == IO_WAIT)
        return result == IO_DONE ? STEP_AGAIN : STEP_WAIT;
    if (result == IO_END && may_end_without_blank_line(conn, response)) {
        response->is_ambiguous = true;
        buffer_add_text(&conn->origin->in, "\r\n");
        if (!conn->origin->in.failed)
            return STEP_AGAIN;
    }
    struct refusal refusal;
    if ((conn->inspected_name || conn->reach == REACH_HTTPS) && tls_failure(conn->origin)) {
        tls_explain_origin_failure(conn, &refusal);
        return exchange_refuse(conn, &refusal);
    }
    /* Clients retry when a kept connection closes unanswered; a 502 would stop them. */
    if (!response->started &&
        (exchange->origin_reused || exchange->in_tunnel || conn->client->ended))
        return STAGE_CLOSE_CLIENT;
    if (!conn->forwards_http)
        return exchange_refuse_because(conn, REFUSAL_BAD_RESPONSE, "no answer",
                                       tls_describe_failure(conn->origin));
    parent_refuse(conn, REFUSAL_PARENT_DOWN, &refusal, "gave no answer: %s",
                  tls_describe_failure(conn->origin));
    return exchange_refuse(conn, &refusal);
}

enum step exchange_relay_response(struct connection *conn, struct exchange *exchange)
{
    struct http_direction *response = &exchange->response;
    enum io result = http_direction_copy_body(conn, response, conn->origin, conn->client);
    if (result == IO_WAIT || result == IO_WRITE_ERROR)
        return result == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
    if (response->message.problem)
        return exchange_refuse_because(conn, REFUSAL_BAD_RESPONSE, "bad answer",
                                       response->message.problem);
    /* An origin that answers 2xx before the upload ends may still be reading it. */
    bool still_sending = !exchange->request_sent &&
                         response->message.parser.status_code < HTTP_STATUS_MULTIPLE_CHOICES &&
                         !conn->origin->write_error && !conn->client->ended &&
                         stream_discard(conn->origin) == IO_WAIT;
    if (result == IO_DONE && still_sending)
        return STEP_WAIT;
    exchange->origin_stays &= response->message.keep_alive; /* its chunks may have been ambiguous */
    exchange->client_stays &= exchange->origin_stays || !exchange->in_tunnel;
    if (result != IO_DONE || !exchange->client_stays)
        return result == IO_READ_ERROR ? STAGE_RESET_CLIENT : STAGE_CLOSE_CLIENT;

    exchange_finish_request(conn, exchange);
    if (!exchange->origin_stays)
        origin_close(conn);
    http_direction_reset(conn, &exchange->request, HTTP_REQUEST);
    http_direction_reset(conn, response, HTTP_RESPONSE);
    exchange->origin_reused = true;
    exchange->phase = READING_REQUEST;
    return STEP_AGAIN;
}
