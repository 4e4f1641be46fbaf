#include "proxy/inspect/handshakes.h"

#include "proxy/ending.h"
#include "proxy/h2/relay.h"
#include "proxy/http/exchange.h"
#include "proxy/io/tls.h"
#include "proxy/tunnel/tunnel.h"

#include <string.h>

enum {
    MOST_INSPECTED = 2048
};

struct handshakes {
    struct client_hello hello;
    struct host named;
    char protocol[TLS_PROTOCOL_SIZE];
};

/* For a host with request rules or a secret, that option would stop the launch. */
static void suggest_exemption(const struct connection *conn, struct refusal *refusal)
{
    if (!request_policy_covers(&conn->proxy->settings.policy->requests, &conn->target) &&
        !gate_reaches_secrets_host(conn))
        refusal_suggest(refusal, "--no-inspect");
}

void handshakes_blame_origin(const struct connection *conn, struct refusal *refusal)
{
    const char *why = tls_describe_failure(conn->origin);
    enum tls_failure failure = tls_failure(conn->origin);
    if (failure == TLS_BAD_CERTIFICATE) {
        refusal_set(refusal, REFUSAL_BAD_CERTIFICATE, &conn->target,
                    "its certificate is not accepted: %s", why);
        if (strstr(why, "issuer") || strstr(why, "self-signed"))
            text_format(refusal->fix, sizeof refusal->fix, "--upstream-ca FILE-OF-THAT-ISSUER");
    } else if (failure == TLS_BROKEN) {
        refusal_set(refusal, REFUSAL_ORIGIN_TLS, &conn->target, "TLS with it failed: %s", why);
        suggest_exemption(conn, refusal);
    } else {
        refusal_set(refusal, REFUSAL_BAD_RESPONSE, &conn->target, "no answer (%s)", why);
    }
}

static enum step carry_on(struct connection *conn, const struct handshakes *state)
{
    if (!conn->standing_refusal)
        timer_stop(&conn->deadline);
    if (!strcmp(state->protocol, "h2"))
        return h2_relay_start(conn);
    if (conn->standing_refusal || !strcmp(state->protocol, "http/1.1"))
        return exchange_in_tunnel(conn, (struct buffer){0});
    return tunnel_start(conn);
}

/* A failure here never earns an exemption: only the user gives those. */
static enum step shake_with_client(struct connection *conn, const struct handshakes *state)
{
    enum io result = tls_handshake(conn->client);
    if (result == IO_DONE)
        return carry_on(conn, state);
    if (result == IO_WAIT && !conn->deadline.expired)
        return STEP_WAIT;
    struct refusal refusal;
    if (result == IO_WAIT) {
        refusal_set(&refusal, REFUSAL_STALLED, &conn->target, "the client's TLS handshake stalled");
    } else {
        refusal_set(&refusal, REFUSAL_CLIENT_TLS, &conn->target,
                    "the client broke TLS off (%s); it may pin certificates, or have its own CAs",
                    tls_describe_failure(conn->client));
        suggest_exemption(conn, &refusal);
    }
    if (result == IO_WAIT || tls_failure(conn->client) || !conn->proxy->clients_gone)
        gate_log_refusal(conn, &refusal);
    return ending_for_client(conn, ENDING_CLEAN);
}

static enum step turn_to_client(struct connection *conn, struct handshakes *state)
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

static enum step give_up_origin(struct connection *conn, struct handshakes *state,
                                const struct refusal *refusal)
{
    gate_log_refusal(conn, refusal);
    connection_drop_origin(conn);
    if (!(conn->standing_refusal = malloc(sizeof *refusal)))
        return STEP_CLOSE;
    *conn->standing_refusal = *refusal;
    conn->standing_refusal->is_logged = true;
    text_format(state->protocol, sizeof state->protocol, "%s",
                client_hello_offers(&state->hello, "http/1.1") ? "http/1.1"
                : client_hello_offers(&state->hello, "h2")     ? "h2"
                                                               : "");
    return turn_to_client(conn, state);
}

static enum step shake_with_origin(struct connection *conn, struct handshakes *state)
{
    enum io result = tls_handshake(conn->origin);
    if (result == IO_DONE) {
        tls_protocol(conn->origin, state->protocol);
        return turn_to_client(conn, state);
    }
    if (result == IO_WAIT && !conn->deadline.expired)
        return conn->proxy->clients_gone ? STEP_CLOSE : STEP_WAIT;
    struct refusal refusal;
    if (result == IO_WAIT)
        refusal_set(&refusal, REFUSAL_TIMEOUT, &conn->target,
                    "no TLS handshake within the --connect-timeout");
    else
        handshakes_blame_origin(conn, &refusal);
    return give_up_origin(conn, state, &refusal);
}

static enum step handshakes_step(struct connection *conn)
{
    return conn->client->tls ? shake_with_client(conn, conn->state)
                             : shake_with_origin(conn, conn->state);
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
                            (struct span){state->hello.protocols, state->hello.protocols_length});
}

enum step handshakes_start(struct connection *conn, const struct client_hello *hello,
                           const struct host *named)
{
    static const struct stage stage = {handshakes_step, NULL, sizeof(struct handshakes)};
    struct handshakes initial = {.hello = *hello, .named = *named};
    if (connection_enter(conn, &stage) == STEP_CLOSE || !(conn->site = strdup(initial.named.name)))
        return STEP_CLOSE;
    conn->proxy->inspected_count++;
    struct handshakes *state = memcpy(conn->state, &initial, sizeof initial);
    struct refusal refusal;
    return begin_with_origin(conn, state, &refusal) ? STEP_AGAIN
                                                    : give_up_origin(conn, state, &refusal);
}
