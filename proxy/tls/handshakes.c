#include "proxy/tls/handshakes.h"

#include "proxy/origin.h"
#include "proxy/tls/client_hello.h"
#include "proxy/tls/failure.h"
#include "proxy/tls/layer.h"

#include <string.h>

enum {
    MOST_INSPECTED = 2048
};

struct handshakes {
    struct client_hello hello;
    struct host named;
    char protocol[TLS_PROTOCOL_SIZE];
};

static enum step choose_next_stage(struct connection *conn, const struct handshakes *state)
{
    if (!conn->origin_failure)
        timer_stop(&conn->deadline);
    if (!strcmp(state->protocol, "h2"))
        return STAGE_HTTP2;
    if (conn->origin_failure || !strcmp(state->protocol, "http/1.1"))
        return STAGE_HTTP_IN_TUNNEL;
    return STAGE_TUNNEL;
}

/* A failed handshake never turns inspection off for the host; only --no-inspect does. */
static enum step handshake_with_client(struct connection *conn, const struct handshakes *state)
{
    enum io result = tls_handshake(conn->client);
    if (result == IO_DONE)
        return choose_next_stage(conn, state);
    if (result == IO_WAIT && !conn->deadline.expired)
        return STEP_WAIT;
    struct refusal refusal;
    if (result == IO_WAIT) {
        refusal_set(&refusal, REFUSAL_STALLED, &conn->target, "the client's TLS handshake stalled");
    } else {
        refusal_set(&refusal, REFUSAL_CLIENT_TLS, &conn->target,
                    "the client broke TLS off (%s); it may pin certificates, or have its own CAs",
                    tls_describe_failure(conn->client));
        tls_suggest_exemption(conn, &refusal);
    }
    if (result == IO_WAIT || tls_failure(conn->client) || !conn->proxy->clients_gone)
        gate_log_refusal(conn, &refusal);
    return STAGE_CLOSE_CLIENT;
}

static enum step begin_with_client(struct connection *conn, struct handshakes *state)
{
    SSL *server = authority_new_server(conn->proxy->settings.authority, state->named.name);
    if (server)
        authority_choose_protocol(server, state->protocol);
    connection_set_deadline(conn, HANDSHAKE_MS);
    if (tls_start_server(conn->client, server))
        return STEP_AGAIN;
    struct refusal refusal;
    refusal_set(&refusal, REFUSAL_OVERLOADED, &conn->target, "cannot make a certificate for it");
    gate_log_refusal(conn, &refusal);
    return STEP_CLOSE;
}

static enum step continue_without_origin(struct connection *conn, struct handshakes *state,
                                         const struct refusal *refusal)
{
    gate_log_refusal(conn, refusal);
    origin_close(conn);
    if (!(conn->origin_failure = malloc(sizeof *refusal)))
        return STEP_CLOSE;
    *conn->origin_failure = *refusal;
    conn->origin_failure->is_logged = true;
    text_format(state->protocol, sizeof state->protocol, "%s",
                client_hello_offers(&state->hello, "http/1.1") ? "http/1.1"
                : client_hello_offers(&state->hello, "h2")     ? "h2"
                                                               : "");
    return begin_with_client(conn, state);
}

static enum step handshake_with_origin(struct connection *conn, struct handshakes *state)
{
    enum io result = tls_handshake(conn->origin);
    if (result == IO_DONE) {
        tls_protocol(conn->origin, state->protocol);
        return begin_with_client(conn, state);
    }
    if (result == IO_WAIT && !conn->deadline.expired)
        return conn->proxy->clients_gone ? STEP_CLOSE : STEP_WAIT;
    struct refusal refusal;
    if (result == IO_WAIT)
        refusal_set(&refusal, REFUSAL_TIMEOUT, &conn->target,
                    "no TLS handshake within the --connect-timeout");
    else
        tls_explain_origin_failure(conn, &refusal);
    tls_forget_session(conn->origin);
    return continue_without_origin(conn, state, &refusal);
}

static enum step handshakes_step(struct connection *conn)
{
    return conn->client->tls ? handshake_with_client(conn, conn->state)
                             : handshake_with_origin(conn, conn->state);
}

static bool begin_with_origin(struct connection *conn, const struct handshakes *state,
                              struct refusal *refusal)
{
    struct proxy *proxy = conn->proxy;
    if (!host_is_address(&conn->target.host) &&
        strcmp(conn->target.host.name, state->named.name) != 0) {
        refusal_set(refusal, REFUSAL_MISDIRECTED, &conn->target,
                    "the TLS server name in this tunnel is %s", state->named.name);
        return false;
    }
    refusal_set(refusal, REFUSAL_OVERLOADED, &conn->target, "cannot inspect one more connection");
    connection_set_deadline(conn, proxy->settings.policy->connect_timeout_ms);
    return proxy->inspected_count <= MOST_INSPECTED &&
           tls_start_client(conn->origin, ca_trust_context(&proxy->trust), &state->named,
                            (struct span){state->hello.protocols, state->hello.protocols_length}) &&
           tls_resume(conn->origin, &state->named, &conn->target);
}

static bool handshakes_enter(struct connection *conn)
{
    struct handshakes *state = conn->state;
    if (client_hello_parse(buffer_span(&conn->client->in), &state->hello) != PARSE_DONE ||
        !host_parse(span_of(conn->inspected_name), &state->named, &(struct error){0}))
        return false;
    struct refusal refusal;
    return begin_with_origin(conn, state, &refusal) ||
           continue_without_origin(conn, state, &refusal) != STEP_CLOSE;
}

const struct stage stage_tls = {handshakes_enter, handshakes_step,
                                .state_size = sizeof(struct handshakes)};
