#include "proxy/dial/parent.h"

#include "base/base64.h"
#include "proxy/dial/negotiate.h"
#include "proxy/door/socks_message.h"
#include "proxy/tls/layer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum dial_result parent_refuse(const struct connection *conn, enum refusal_kind kind,
                               struct refusal *refusal, const char *format, ...)
{
    char what[sizeof refusal->detail];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    char name[ENDPOINT_TEXT_SIZE];
    refusal_set(refusal, kind, &conn->target, "the parent proxy %s %s",
                endpoint_format(&conn->parent->endpoint, name), what);
    return DIAL_REFUSED;
}

static bool set_login(struct connection *conn, const char *scheme, const void *secret,
                      size_t length)
{
    AUTO_BUFFER struct buffer encoded = {0};
    base64_encode((struct span){secret, length}, &encoded);
    if (!encoded.failed)
        conn->parent_login =
            text_new("%s %.*s", scheme, (int)buffer_length(&encoded), buffer_span(&encoded).data);
    return conn->parent_login;
}

void parent_write_login(struct connection *conn, struct buffer *out)
{
    if (conn->parent_login)
        buffer_format(out, "Proxy-Authorization: %s\r\n", conn->parent_login);
    if (conn->negotiated) { /* one Kerberos ticket logs the whole connection in */
        free(conn->parent_login);
        conn->parent_login = NULL;
    }
}

static bool *wants_negotiate(const struct connection *conn)
{
    return &conn->proxy->parent_wants_negotiate[conn->reach != REACH_PLAIN_HTTP];
}

static void list_schemes(const struct http_message *response, char *out, size_t size)
{
    out[0] = '\0';
    struct http_field field;
    for (size_t position = 0; http_next_field(response, &position, &field);)
        if (span_equals_nocase(field.name, "Proxy-Authenticate"))
            text_append(out, size, "%s%.*s", out[0] ? ", " : "", (int)span_find(field.value, " ,"),
                        field.value.data);
}

static enum dial_result judge_login_failure(struct connection *conn,
                                            const struct http_message *response,
                                            struct refusal *refusal)
{
    bool offers_basic = http_field_lists(response, "Proxy-Authenticate", span_of("Basic"));
    bool has_login = conn->parent->has_login;
    const char *problem;
    enum dial_result result = DIAL_REFUSED;
    if (conn->negotiated) {
        problem = "it did not accept the Kerberos ticket";
    } else if (has_login && offers_basic) {
        problem = "it did not accept the user and password";
    } else if (http_field_lists(response, "Proxy-Authenticate", span_of("Negotiate"))) {
        problem = "it wants a Kerberos login, which the next request will bring";
        *wants_negotiate(conn) = true;
        result = DIAL_AGAIN;
    } else {
        problem = offers_basic ? "it wants a login; put user:password@ in its URL"
                               : "sandy-net can log in only with Basic or Negotiate";
    }
    char schemes[128];
    list_schemes(response, schemes, sizeof schemes);
    parent_refuse(conn, REFUSAL_PARENT_LOGIN, refusal, "answered 407 and offers %s: %s",
                  schemes[0] ? schemes : "no way to log in", problem);
    return result;
}

enum dial_result parent_judge_failure(struct connection *conn, const struct http_message *response,
                                      struct refusal *refusal)
{
    unsigned status = response->parser.status_code;
    struct span reason = http_start_text(response);
    enum dial_result result =
        status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED
            ? judge_login_failure(conn, response, refusal)
            : parent_refuse(conn, REFUSAL_PARENT_REFUSED, refusal, "answered %u %.*s", status,
                            (int)SMALLER(reason.length, 80), reason.data);
    refusal->parent_status = status;
    return result;
}

static enum dial_result out_of_memory(const struct connection *conn, struct refusal *refusal)
{
    return parent_refuse(conn, REFUSAL_OVERLOADED, refusal, "was not asked: out of memory");
}

static enum dial_result send_connect(struct parent_handshake *handshake, struct connection *conn)
{
    if (conn->forwards_http)
        return DIAL_CONNECTED;
    char target[ENDPOINT_TEXT_SIZE];
    endpoint_format(&conn->target, target);
    struct buffer *out = &handshake->stream->out;
    buffer_format(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
    parent_write_login(conn, out);
    buffer_add_text(out, "\r\n");
    http_message_init(&handshake->response, HTTP_RESPONSE);
    handshake->response.request_method = HTTP_CONNECT;
    handshake->phase = HANDSHAKE_AWAITING_RESPONSE;
    return DIAL_WAIT;
}

static bool request_ticket(struct parent_handshake *handshake, struct connection *conn)
{
    struct negotiation negotiation = {0};
    text_format(negotiation.host, sizeof negotiation.host, "%s", conn->parent->endpoint.host.name);
    handshake->ticket = task_start(conn->proxy->loop, negotiate_make_token, &negotiation,
                                   sizeof negotiation, conn->waker);
    handshake->phase = HANDSHAKE_AWAITING_TICKET;
    return handshake->ticket;
}

static enum dial_result start_http(struct parent_handshake *handshake, struct connection *conn,
                                   struct refusal *refusal)
{
    struct proxy *proxy = conn->proxy;
    const struct parent *parent = conn->parent;
    if (parent->protocol == PARENT_HTTPS &&
        !tls_start_client(handshake->stream, ca_trust_context(&proxy->trust),
                          &parent->endpoint.host, span_of("")))
        return out_of_memory(conn, refusal);
    free(conn->parent_login);
    conn->parent_login = NULL;
    conn->negotiated = *wants_negotiate(conn);
    if (conn->negotiated)
        return request_ticket(handshake, conn) ? DIAL_WAIT : out_of_memory(conn, refusal);

    char login[2 * LOGIN_PART_SIZE];
    text_format(login, sizeof login, "%s:%s", parent->user, parent->password);
    if (parent->has_login && !set_login(conn, "Basic", login, strlen(login)))
        return out_of_memory(conn, refusal);
    return send_connect(handshake, conn);
}

static enum dial_result use_ticket(struct parent_handshake *handshake, struct connection *conn,
                                   struct refusal *refusal)
{
    const struct negotiation *negotiation = task_result(handshake->ticket);
    if (!negotiation)
        return DIAL_WAIT;
    if (!negotiation->token_length) {
        parent_refuse(conn, REFUSAL_PARENT_LOGIN, refusal,
                      "answered 407 and wants a Negotiate login: %s", negotiation->error.text);
        refusal->parent_status = HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED;
        return DIAL_REFUSED;
    }
    if (!set_login(conn, "Negotiate", negotiation->token, negotiation->token_length))
        return out_of_memory(conn, refusal);
    return send_connect(handshake, conn);
}

static enum dial_result read_response(struct parent_handshake *handshake, struct connection *conn,
                                      struct refusal *refusal)
{
    struct http_message *response = &handshake->response;
    enum parse_result result = http_read_head(response, &handshake->stream->in);
    if (result == PARSE_NEED_MORE)
        return DIAL_WAIT;
    if (result == PARSE_INVALID)
        return parent_refuse(conn, REFUSAL_PARENT_DOWN, refusal, "does not speak HTTP (%s)",
                             response->problem);
    return response->parser.status_code / 100 == 2 ? DIAL_CONNECTED
                                                   : parent_judge_failure(conn, response, refusal);
}

/* Both socks5:// and socks5h:// get the name: such networks seldom resolve outside names. */
static enum dial_result read_socks_choice(struct parent_handshake *handshake,
                                          struct connection *conn, struct refusal *refusal)
{
    struct stream *stream = handshake->stream;
    struct cursor cursor = {.rest = buffer_span(&stream->in)};
    uint32_t version = cursor_number(&cursor, 1);
    uint32_t choice = cursor_number(&cursor, 1);
    if (cursor.ran_out)
        return DIAL_WAIT;
    buffer_consume(&stream->in, 2);
    bool is_method = handshake->phase == HANDSHAKE_AWAITING_METHOD;
    if (is_method && version != SOCKS_VERSION)
        return parent_refuse(conn, REFUSAL_PARENT_DOWN, refusal, "does not speak SOCKS5");
    if (is_method && choice == SOCKS_METHOD_PASSWORD && conn->parent->has_login) {
        socks_write_login(&stream->out, conn->parent->user, conn->parent->password);
        handshake->phase = HANDSHAKE_AWAITING_LOGIN;
    } else if (choice == 0) { /* no login is needed, or it was accepted */
        socks_write_connect(&stream->out, &conn->target);
        handshake->phase = HANDSHAKE_AWAITING_REPLY;
    } else {
        return parent_refuse(conn, REFUSAL_PARENT_LOGIN, refusal, "%s",
                             is_method ? "wants a SOCKS login other than the one in its URL"
                                       : "did not accept the user and password");
    }
    return DIAL_WAIT;
}

static enum dial_result read_socks_reply(struct parent_handshake *handshake,
                                         struct connection *conn, struct refusal *refusal)
{
    struct buffer *in = &handshake->stream->in;
    struct cursor cursor = {.rest = buffer_span(in)};
    struct socks_message reply;
    enum parse_result result = socks_parse_message(&cursor, &reply);
    if (reply.code != SOCKS_SUCCEEDED)
        return parent_refuse(conn, REFUSAL_PARENT_REFUSED, refusal, "answered SOCKS reply %u (%s)",
                             reply.code, socks_reply_text(reply.code));
    if (result == PARSE_INVALID)
        return parent_refuse(conn, REFUSAL_PARENT_DOWN, refusal, "does not speak SOCKS5");
    if (result == PARSE_NEED_MORE)
        return DIAL_WAIT;
    buffer_consume(in, buffer_length(in) - cursor.rest.length);
    return DIAL_CONNECTED;
}

static enum dial_result use_input(struct parent_handshake *handshake, struct connection *conn,
                                  struct refusal *refusal)
{
    switch (handshake->phase) {
    case HANDSHAKE_STARTING:
        if (conn->parent->protocol != PARENT_SOCKS5)
            return start_http(handshake, conn, refusal);
        socks_write_greeting(&handshake->stream->out, conn->parent->has_login);
        handshake->phase = HANDSHAKE_AWAITING_METHOD;
        return DIAL_WAIT;
    case HANDSHAKE_AWAITING_TICKET:
        return use_ticket(handshake, conn, refusal);
    case HANDSHAKE_AWAITING_RESPONSE:
        return read_response(handshake, conn, refusal);
    case HANDSHAKE_AWAITING_METHOD:
    case HANDSHAKE_AWAITING_LOGIN:
        return read_socks_choice(handshake, conn, refusal);
    case HANDSHAKE_AWAITING_REPLY:
        break;
    }
    return read_socks_reply(handshake, conn, refusal);
}

enum dial_result parent_handshake_step(struct parent_handshake *handshake, struct connection *conn,
                                       struct refusal *refusal)
{
    enum io io;
    do {
        enum dial_result result = use_input(handshake, conn, refusal);
        if (result != DIAL_WAIT || handshake->phase == HANDSHAKE_AWAITING_TICKET)
            return result;
        if ((io = stream_flush(handshake->stream)) == IO_DONE)
            io = stream_fill(handshake->stream);
    } while (io == IO_DONE);
    stream_watch(handshake->stream);
    if (io == IO_WAIT)
        return DIAL_WAIT;
    return parent_refuse(conn, REFUSAL_PARENT_DOWN, refusal, "gave no answer: %s",
                         tls_describe_failure(handshake->stream));
}

void parent_handshake_clear(struct parent_handshake *handshake)
{
    stream_close(&handshake->stream);
    task_release(&handshake->ticket);
    http_message_clear(&handshake->response);
}
