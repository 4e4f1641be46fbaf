#include "proxy/dial/parent.h"

#include "proxy/dial/gssapi.h"
#include "proxy/door/socks_message.h"
#include "proxy/tls/layer.h"

#include <string.h>

static enum dial_result out_of_memory(const struct connection *conn, struct refusal *refusal)
{
    return parent_refuse(conn, REFUSAL_OVERLOADED, refusal, "was not asked: out of memory");
}

static void await_response(struct parent_handshake *handshake, const struct connection *conn)
{
    http_message_clear(&handshake->response);
    http_message_init(&handshake->response, HTTP_RESPONSE);
    handshake->response.request_method = conn->forwards_http ? HTTP_HEAD : HTTP_CONNECT;
    handshake->phase = HANDSHAKE_AWAITING_RESPONSE;
}

/*
 * For plain HTTP, NTLM's first token goes with a request that exists only to get the challenge. It
 * holds nothing of the client's, and asks the parent not to pass it on.
 */
static enum dial_result send_request(struct parent_handshake *handshake, struct connection *conn)
{
    if (conn->forwards_http && !handshake->expects_challenge)
        return DIAL_CONNECTED;
    char target[ENDPOINT_TEXT_SIZE];
    endpoint_format(&conn->target, target);
    struct buffer *out = &handshake->stream->out;
    if (conn->forwards_http)
        buffer_format(out, "HEAD http://%s/ HTTP/1.1\r\nCache-Control: only-if-cached\r\n", target);
    else
        buffer_format(out, "CONNECT %s HTTP/1.1\r\n", target);
    buffer_format(out, "Host: %s\r\nUser-Agent: sandy-net\r\nProxy-Connection: Keep-Alive\r\n",
                  target);
    parent_login_write(conn, out);
    buffer_add_text(out, "\r\n");
    await_response(handshake, conn);
    return DIAL_WAIT;
}

static enum dial_result request_token(struct parent_handshake *handshake, struct connection *conn,
                                      struct refusal *refusal)
{
    struct gssapi_request request = {.parent = *conn->parent,
                                     .uses_password = conn->login.kind != LOGIN_KERBEROS,
                                     .challenge_length = buffer_length(&handshake->challenge)};
    memcpy(request.challenge, buffer_span(&handshake->challenge).data, request.challenge_length);
    buffer_clear(&handshake->challenge);
    task_release(&handshake->token);
    handshake->token =
        task_start(conn->proxy->loop, gssapi_make_token, &request, sizeof request, conn->waker);
    handshake->phase = HANDSHAKE_AWAITING_TOKEN;
    return handshake->token ? DIAL_WAIT : out_of_memory(conn, refusal);
}

static enum dial_result log_in(struct parent_handshake *handshake, struct connection *conn,
                               struct refusal *refusal)
{
    const struct parent *parent = conn->parent;
    parent_login_begin(conn);
    if (conn->login.kind != LOGIN_BASIC)
        return request_token(handshake, conn, refusal);
    char login[2 * LOGIN_PART_SIZE];
    text_format(login, sizeof login, "%s:%s", parent->user, parent->password);
    if (parent->has_login && !parent_login_set(conn, span_of(login)))
        return out_of_memory(conn, refusal);
    return send_request(handshake, conn);
}

static enum dial_result start_http(struct parent_handshake *handshake, struct connection *conn,
                                   struct refusal *refusal)
{
    if (conn->parent->protocol == PARENT_HTTPS &&
        !tls_start_client(handshake->stream, proxy_trust_context(conn->proxy),
                          &conn->parent->endpoint.host, span_of("")))
        return out_of_memory(conn, refusal);
    return log_in(handshake, conn, refusal);
}

static enum dial_result use_token(struct parent_handshake *handshake, struct connection *conn,
                                  struct refusal *refusal)
{
    const struct gssapi_request *made = task_result(handshake->token);
    if (!made)
        return DIAL_WAIT;
    if (!made->token_length) {
        parent_refuse(conn, REFUSAL_PARENT_LOGIN, refusal, "answered 407 and wants %s login: %s",
                      conn->login.kind == LOGIN_NTLM ? "an NTLM" : "a Negotiate", made->error.text);
        refusal->parent_status = HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED;
        return parent_login_try_next(conn) ? DIAL_AGAIN : DIAL_REFUSED;
    }
    if (!parent_login_set(conn, (struct span){(const char *)made->token, made->token_length}))
        return out_of_memory(conn, refusal);
    /* Also where the library has chosen NTLM for a Negotiate login. */
    handshake->expects_challenge =
        !made->challenge_length && memmem(made->token, made->token_length, "NTLMSSP", 8);
    return send_request(handshake, conn);
}

/* The answer to a challenge must come on the same connection, so the page is read to its end. */
static enum dial_result skip_body(struct parent_handshake *handshake, struct connection *conn,
                                  struct refusal *refusal)
{
    struct http_message *response = &handshake->response;
    struct buffer *in = &handshake->stream->in;
    AUTO_BUFFER struct buffer page = {0};
    enum parse_result result = PARSE_DONE;
    handshake->phase = HANDSHAKE_SKIPPING_BODY;
    if (http_response_has_body(response) && response->framing == HTTP_BODY_CHUNKED) {
        result = http_copy_chunks(response, in, &page);
    } else if (http_response_has_body(response)) {
        size_t length = (size_t)SMALLER(buffer_length(in), response->content_length);
        buffer_consume(in, length);
        result = (response->content_length -= length) ? PARSE_NEED_MORE : PARSE_DONE;
    }
    if (result == PARSE_INVALID)
        return parent_refuse(conn, REFUSAL_PARENT_DOWN, refusal, "does not speak HTTP (%s)",
                             response->problem);
    return result == PARSE_DONE ? request_token(handshake, conn, refusal) : DIAL_WAIT;
}

static enum dial_result judge_response(struct parent_handshake *handshake, struct connection *conn,
                                       struct refusal *refusal)
{
    const struct http_message *response = &handshake->response;
    unsigned status = response->parser.status_code;
    bool wants_login = status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED;
    if (wants_login && handshake->expects_challenge &&
        parent_login_find_challenge(conn, response, &handshake->challenge) &&
        buffer_length(&handshake->challenge) <= GSSAPI_MOST_CHALLENGE_BYTES)
        return skip_body(handshake, conn, refusal);
    if (!wants_login && conn->forwards_http) { /* this host needs no login */
        conn->login.tried |= 1U << conn->login.kind;
        conn->login.kind = LOGIN_BASIC;
        return DIAL_AGAIN;
    }
    return status / 100 == 2 ? DIAL_CONNECTED : parent_judge_failure(conn, response, refusal);
}

static enum dial_result read_response(struct parent_handshake *handshake, struct connection *conn,
                                      struct refusal *refusal)
{
    struct http_message *response = &handshake->response;
    enum parse_result result;
    while ((result = http_read_head(response, &handshake->stream->in)) == PARSE_DONE &&
           response->parser.status_code < HTTP_STATUS_OK)
        await_response(handshake, conn);
    if (result == PARSE_INVALID)
        return parent_refuse(conn, REFUSAL_PARENT_DOWN, refusal, "does not speak HTTP (%s)",
                             response->problem);
    return result == PARSE_DONE ? judge_response(handshake, conn, refusal) : DIAL_WAIT;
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
    case HANDSHAKE_AWAITING_TOKEN:
        return use_token(handshake, conn, refusal);
    case HANDSHAKE_SKIPPING_BODY:
        return skip_body(handshake, conn, refusal);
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
        if (result != DIAL_WAIT)
            return result;
        if (handshake->phase == HANDSHAKE_AWAITING_TOKEN)
            io = IO_WAIT;
        else if ((io = stream_flush(handshake->stream)) == IO_DONE)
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
    task_release(&handshake->token);
    buffer_clear(&handshake->challenge);
    http_message_clear(&handshake->response);
    *handshake = (struct parent_handshake){0};
}
