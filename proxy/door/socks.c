#include "proxy/door/socks.h"

#include "proxy/dial/dial.h"
#include "proxy/door/socks_message.h"
#include "proxy/door/token.h"

#include <string.h>

struct socks_state {
    enum {
        AWAITING_GREETING,
        AWAITING_LOGIN,
        AWAITING_REQUEST,
        DIALLING,
    } phase;
};

static enum step refuse(struct connection *conn, const struct refusal *refusal)
{
    const struct socks_state *state = conn->state;
    gate_log_refusal(conn, refusal);
    if (state->phase == AWAITING_GREETING)
        buffer_add_u16(&conn->client->out, SOCKS_VERSION << 8 | SOCKS_METHOD_UNACCEPTABLE);
    else if (state->phase == AWAITING_LOGIN)
        buffer_add_u16(&conn->client->out, SOCKS_LOGIN_VERSION << 8 | 1);
    else
        socks_write_reply(&conn->client->out, refusal_codes(refusal)->socks_reply);
    return STAGE_CLOSE_CLIENT;
}

static enum step refuse_because(struct connection *conn, enum refusal_kind kind, const char *why)
{
    struct refusal refusal;
    refusal_set(&refusal, kind, NULL, "%s", why);
    return refuse(conn, &refusal);
}

static enum step read_more(struct connection *conn)
{
    if (stream_flush(conn->client) == IO_WRITE_ERROR)
        return STEP_CLOSE;
    enum io result = stream_fill(conn->client);
    if (result == IO_WAIT && conn->deadline.expired)
        return refuse_because(conn, REFUSAL_STALLED, "the SOCKS handshake stalled");
    return result == IO_DONE ? STEP_AGAIN : result == IO_WAIT ? STEP_WAIT : STEP_CLOSE;
}

static void consume_parsed(struct connection *conn, const struct cursor *cursor)
{
    buffer_consume(&conn->client->in, buffer_length(&conn->client->in) - cursor->rest.length);
}

static enum step read_greeting(struct connection *conn, struct socks_state *state)
{
    struct cursor cursor = {.rest = buffer_span(&conn->client->in)};
    struct span methods;
    enum parse_result result = socks_parse_greeting(&cursor, &methods);
    if (result == PARSE_NEED_MORE)
        return read_more(conn);
    if (result == PARSE_INVALID)
        return refuse_because(conn, REFUSAL_BAD_REQUEST, "not a SOCKS5 greeting");
    bool skips_login =
        !conn->proxy->settings.token && memchr(methods.data, SOCKS_METHOD_NONE, methods.length);
    if (!skips_login && !memchr(methods.data, SOCKS_METHOD_PASSWORD, methods.length))
        return refuse_because(conn, REFUSAL_BAD_REQUEST, "the SOCKS client offers no usable login");
    consume_parsed(conn, &cursor);
    buffer_add_u8(&conn->client->out, SOCKS_VERSION);
    buffer_add_u8(&conn->client->out, skips_login ? SOCKS_METHOD_NONE : SOCKS_METHOD_PASSWORD);
    state->phase = skips_login ? AWAITING_REQUEST : AWAITING_LOGIN;
    return STEP_AGAIN;
}

static enum step read_login(struct connection *conn, struct socks_state *state)
{
    struct cursor cursor = {.rest = buffer_span(&conn->client->in)};
    struct span user;
    struct span password;
    enum parse_result result = socks_parse_login(&cursor, &user, &password);
    if (result == PARSE_NEED_MORE)
        return read_more(conn);
    const char *token = conn->proxy->settings.token;
    if (result == PARSE_INVALID || (token && !token_accepts_login(token, user, password)))
        return refuse_because(conn, REFUSAL_BAD_TOKEN, "the token is wrong");
    consume_parsed(conn, &cursor);
    buffer_add_u16(&conn->client->out, SOCKS_LOGIN_VERSION << 8 | SOCKS_SUCCEEDED);
    state->phase = AWAITING_REQUEST;
    return STEP_AGAIN;
}

static bool read_target(const struct socks_message *request, struct endpoint *target,
                        struct refusal *refusal)
{
    if (request->address_type == SOCKS_ADDRESS_NAME)
        return gate_parse_host(request->address, request->port, target, refusal);
    char text[IP_TEXT_SIZE];
    struct ip address = ip_from_bytes(request->address.data, request->address.length);
    return gate_parse_host(span_of(ip_format(&address, text)), request->port, target, refusal);
}

static enum step read_request(struct connection *conn, struct socks_state *state)
{
    struct cursor cursor = {.rest = buffer_span(&conn->client->in)};
    struct socks_message request;
    enum parse_result result = socks_parse_message(&cursor, &request);
    if (result == PARSE_NEED_MORE)
        return read_more(conn);
    if (result == PARSE_INVALID && request.address_type)
        return refuse_because(conn, REFUSAL_SOCKS_ADDRESS_TYPE, "unknown SOCKS address type");
    if (result == PARSE_INVALID)
        return refuse_because(conn, REFUSAL_BAD_REQUEST, "not a SOCKS5 request");
    if (request.code != SOCKS_CONNECT)
        return refuse_because(conn, REFUSAL_SOCKS_COMMAND, "SOCKS serves CONNECT only");

    struct endpoint target;
    struct refusal refusal;
    if (!read_target(&request, &target, &refusal) || !gate_admit(conn, &target, &refusal))
        return refuse(conn, &refusal);
    consume_parsed(conn, &cursor);
    state->phase = DIALLING;
    return STEP_AGAIN;
}

static enum step await_dial(struct connection *conn)
{
    struct refusal refusal;
    enum dial_result result = dial_step(conn, &refusal);
    if (result == DIAL_WAIT)
        return STEP_WAIT;
    if (result == DIAL_REFUSED)
        return refuse(conn, &refusal);
    socks_write_reply(&conn->client->out, SOCKS_SUCCEEDED);
    return STAGE_TUNNEL;
}

static enum step socks_step(struct connection *conn)
{
    struct socks_state *state = conn->state;
    conn->via = "socks5";
    if (state->phase == AWAITING_GREETING)
        return read_greeting(conn, state);
    if (state->phase == AWAITING_LOGIN)
        return read_login(conn, state);
    return state->phase == AWAITING_REQUEST ? read_request(conn, state) : await_dial(conn);
}

const struct stage stage_socks = {.step = socks_step, .state_size = sizeof(struct socks_state)};
