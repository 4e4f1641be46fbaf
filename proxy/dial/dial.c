#include "proxy/dial/dial.h"

#include "proxy/dial/attempts.h"
#include "proxy/dial/parent.h"
#include "proxy/dial/routes.h"
#include "proxy/gate/questions.h"
#include "proxy/origin.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

enum {
    SHORT_TIMEOUT_MS = 5000 /* for reaching a hop, while a PAC script's later routes are waiting */
};

struct dial {
    struct routes *routes; /* NULL unless a PAC script gives them */
    bool has_short_timeout;
    struct lookup lookup;
    struct attempts attempts;
    struct parent_handshake handshake;
    /* Once connected, it waits for the end of the loop's turn, when its record is written. */
    bool awaits_record, is_recorded;
    struct timer turn_end;
};

struct stream *dial_stream(const struct connection *conn)
{
    return conn->dial->handshake.stream;
}

static void forget_hop(struct dial *dial)
{
    lookup_cancel(&dial->lookup);
    attempts_clear(&dial->attempts);
    parent_handshake_clear(&dial->handshake);
    dial->lookup = (struct lookup){0};
    dial->attempts.count = dial->attempts.started = 0;
}

static enum dial_result finish_opening(struct connection *conn, struct refusal *refusal)
{
    struct dial *dial = conn->dial;
    dial->awaits_record = false;
    timer_stop(&dial->turn_end);
    if (!gate_finish_open(conn, &dial->is_recorded, refusal))
        return DIAL_REFUSED;
    conn->origin = dial->handshake.stream;
    dial->handshake.stream = NULL;
    conn->origin->sent = 0;
    conn->origin->received = buffer_length(&conn->origin->in);
    return DIAL_CONNECTED;
}

void dial_cancel(struct connection *conn)
{
    if (!conn->dial)
        return;
    if (conn->dial->awaits_record && finish_opening(conn, &(struct refusal){0}) == DIAL_CONNECTED)
        origin_close(conn); /* so that the record has its partner */
    forget_hop(conn->dial);
    routes_free(conn->dial->routes);
    timer_stop(&conn->deadline);
    free(conn->dial);
    conn->dial = NULL;
}

static enum dial_result refuse(const struct connection *conn, enum refusal_kind kind,
                               const char *what, const char *why, struct refusal *refusal)
{
    if (conn->parent && kind != REFUSAL_OVERLOADED)
        return parent_refuse(conn, kind == REFUSAL_TIMEOUT ? kind : REFUSAL_PARENT_DOWN, refusal,
                             "is not available: %s %s", what, why);
    refusal_set(refusal, kind, &conn->target, "%s %s", what, why);
    return DIAL_REFUSED;
}

static enum dial_result refuse_errno(const struct connection *conn, int error,
                                     struct refusal *refusal)
{
    if (error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS ||
        error == EAGAIN)
        return refuse(conn, REFUSAL_OVERLOADED, "out of resources:", strerror(error), refusal);
    enum refusal_kind kind = error == ECONNREFUSED ? REFUSAL_CONNECTION_REFUSED
                             : error == ETIMEDOUT  ? REFUSAL_TIMEOUT
                                                   : REFUSAL_UNREACHABLE;
    return refuse(conn, kind, "cannot connect:", strerror(error), refusal);
}

static enum dial_result refuse_unanswered(const struct connection *conn, const char *when,
                                          struct refusal *refusal)
{
    if (conn->dial->routes && !conn->dial->routes->taken) {
        routes_refuse_unanswered(conn, when, refusal);
        return DIAL_REFUSED;
    }
    const char *what = conn->dial->lookup.waiting ? "no answer from the name server" : "no answer";
    return refuse(conn, REFUSAL_TIMEOUT, what, when, refusal);
}

bool dial_would_forward_http(const struct connection *conn)
{
    const struct parent *parent =
        parent_chain_choose(&conn->proxy->settings.policy->chain, &conn->target, true);
    return routes_apply(conn) || (parent && parent->protocol != PARENT_SOCKS5);
}

static const struct endpoint *next_hop(const struct connection *conn)
{
    return conn->parent ? &conn->parent->endpoint : &conn->target;
}

static enum dial_result begin_hop(struct connection *conn)
{
    struct dial *dial = conn->dial;
    forget_hop(dial);
    uint64_t timeout_ms = conn->proxy->settings.policy->connect_timeout_ms;
    dial->has_short_timeout = dial->routes && routes_are_left(dial->routes);
    connection_set_deadline(conn, dial->has_short_timeout ? SMALLER(timeout_ms, SHORT_TIMEOUT_MS)
                                                          : timeout_ms);
    conn->forwards_http =
        conn->reach == REACH_PLAIN_HTTP && conn->parent && conn->parent->protocol != PARENT_SOCKS5;
    resolver_find(conn->proxy->resolver, &next_hop(conn)->host, &dial->lookup, conn->waker);
    return DIAL_AGAIN;
}

static enum dial_result take_next_route(struct connection *conn, struct refusal *refusal)
{
    if (conn->dial->routes->query.waiting)
        return DIAL_WAIT;
    return routes_take_next(conn->dial->routes, conn, refusal) ? begin_hop(conn) : DIAL_REFUSED;
}

/* A parent that has answered has the last word, as the address guard has. */
static enum dial_result fall_back(struct connection *conn, struct refusal *refusal)
{
    enum refusal_kind kind = refusal->kind;
    if (!conn->dial || !conn->dial->routes ||
        (kind != REFUSAL_PARENT_DOWN && kind != REFUSAL_TIMEOUT && kind != REFUSAL_NO_ADDRESS &&
         kind != REFUSAL_CONNECTION_REFUSED && kind != REFUSAL_UNREACHABLE))
        return DIAL_REFUSED;
    if (kind == REFUSAL_PARENT_DOWN || !conn->dial->handshake.stream)
        routes_note_down(conn);
    return routes_are_left(conn->dial->routes) ? take_next_route(conn, refusal) : DIAL_REFUSED;
}

static enum dial_result begin(struct connection *conn, struct refusal *refusal)
{
    if (!(conn->dial = calloc(1, sizeof *conn->dial)))
        return refuse_errno(conn, ENOMEM, refusal);
    bool has_parent = conn->redials_parent && conn->parent;
    conn->redials_parent = false;
    if (has_parent)
        return begin_hop(conn);
    connection_set_parent(conn, NULL);
    if (routes_apply(conn)) {
        connection_set_deadline(conn, conn->proxy->settings.policy->connect_timeout_ms);
        return (conn->dial->routes = routes_new(conn)) ? DIAL_AGAIN
                                                       : refuse_errno(conn, ENOMEM, refusal);
    }
    const struct parent *parent = parent_chain_choose(
        &conn->proxy->settings.policy->chain, &conn->target, conn->reach == REACH_PLAIN_HTTP);
    if (parent && parent->fault) {
        refusal_set(refusal, REFUSAL_PARENT_DOWN, &conn->target, "%s", parent->fault);
        return DIAL_REFUSED;
    }
    return connection_set_parent(conn, parent) ? begin_hop(conn)
                                               : refuse_errno(conn, ENOMEM, refusal);
}

/* The address guard checks only what the workload chose, not the user's parent or local ports. */
static bool check_addresses(struct connection *conn, struct answer *answer, struct refusal *refusal)
{
    if (connection_is_local(conn))
        return true;
    if (!conn->parent)
        return gate_admit_addresses(conn, answer->addresses, &answer->count, refusal);
    struct ip literal = conn->target.host.address;
    return !literal.length || gate_admit_addresses(conn, &literal, &(size_t){1}, refusal);
}

/* A server that speaks first on one of the web's ports is only kept waiting, for up to 200 ms. */
static bool is_first_to_write(const struct connection *conn)
{
    return conn->parent || conn->reach == REACH_PLAIN_HTTP || conn->reach == REACH_HTTPS ||
           buffer_length(&conn->client->in) || conn->target.port == HTTP_PORT ||
           conn->target.port == HTTPS_PORT;
}

static enum dial_result begin_attempts(struct connection *conn, struct refusal *refusal)
{
    struct answer *answer = &conn->dial->lookup.answer;
    if (answer->system_error)
        return refuse_errno(conn, answer->system_error, refusal);
    if (!answer->count)
        return refuse(conn, REFUSAL_NO_ADDRESS,
                      "cannot look the name up:", gai_strerror(answer->error), refusal);
    if (!check_addresses(conn, answer, refusal))
        return DIAL_REFUSED;
    attempts_start(&conn->dial->attempts, conn->proxy->loop, answer, next_hop(conn)->port,
                   conn->waker);
    conn->dial->attempts.writes_first = is_first_to_write(conn);
    if (conn->reach == REACH_JAIL_PORT || conn->stays_in_jail)
        conn->dial->attempts.network = connection_clients(conn);
    return DIAL_WAIT;
}

static enum dial_result reach_next_hop(struct connection *conn, struct refusal *refusal)
{
    struct dial *dial = conn->dial;
    if (dial->handshake.stream)
        return DIAL_CONNECTED;
    if (dial->lookup.waiting)
        return DIAL_WAIT;
    if (!dial->attempts.count && begin_attempts(conn, refusal) == DIAL_REFUSED)
        return DIAL_REFUSED;
    enum io result = attempts_step(&dial->attempts, &dial->handshake.stream, &conn->address);
    if (result == IO_WAIT)
        return DIAL_WAIT;
    attempts_clear(&dial->attempts);
    if (result == IO_DONE && dial->has_short_timeout)
        connection_set_deadline(conn, conn->proxy->settings.policy->connect_timeout_ms);
    return result == IO_DONE ? DIAL_CONNECTED : refuse_errno(conn, dial->attempts.error, refusal);
}

/* The policy may have changed while the connection was being made. */
static bool check_reached(struct connection *conn, struct refusal *refusal)
{
    struct answer reached = {{conn->address}, .count = 1};
    return check_addresses(conn, &reached, refusal);
}

static enum dial_result advance(struct connection *conn, struct refusal *refusal)
{
    if (conn->dial->awaits_record)
        return check_reached(conn, refusal) ? finish_opening(conn, refusal) : DIAL_REFUSED;
    if (conn->dial->routes && !conn->dial->routes->taken)
        return take_next_route(conn, refusal);
    struct parent_handshake *handshake = &conn->dial->handshake;
    enum dial_result result = reach_next_hop(conn, refusal);
    if (result == DIAL_CONNECTED && conn->parent) {
        conn->address = conn->target.host.address;
        result = parent_handshake_step(handshake, conn, refusal);
    }
    if (result != DIAL_CONNECTED)
        return result == DIAL_AGAIN ? begin_hop(conn) : result;
    if (!check_reached(conn, refusal))
        return DIAL_REFUSED;
    gate_begin_open(conn, &conn->dial->is_recorded);
    conn->dial->awaits_record = true;
    timer_start(&conn->dial->turn_end, conn->proxy->loop, 0, conn->waker);
    bool may_wait =
        !conn->dial->turn_end.expired && !conn->deadline.expired && !conn->proxy->draining;
    return may_wait ? DIAL_WAIT : finish_opening(conn, refusal);
}

enum dial_result dial_step(struct connection *conn, struct refusal *refusal)
{
    struct endpoint target = conn->target;
    if (conn->consent == CONSENT_TO_REVIEW && !gate_admit(conn, &target, refusal))
        return DIAL_REFUSED;
    if (conn->consent != CONSENT_UNNEEDED) {
        enum consent consent = questions_hold(conn, refusal);
        if (consent != CONSENT_GIVEN)
            return consent == CONSENT_PENDING ? DIAL_WAIT : DIAL_REFUSED;
    }
    if (conn->consent == CONSENT_GIVEN && !conn->dial && !gate_still_admits(conn, refusal))
        return DIAL_REFUSED;
    enum dial_result result;
    do {
        result = (conn->dial ? advance : begin)(conn, refusal);
        if (result == DIAL_WAIT && conn->deadline.expired)
            result = refuse_unanswered(conn, "within the --connect-timeout", refusal);
        else if (result == DIAL_WAIT && conn->proxy->clients_gone &&
                 !stream_has_input(conn->client))
            result = refuse_unanswered(conn, "before the end of the run", refusal);
        if (result == DIAL_REFUSED)
            result = fall_back(conn, refusal);
    } while (result == DIAL_AGAIN);
    if (result != DIAL_WAIT)
        dial_cancel(conn);
    if (result == DIAL_REFUSED && conn->stays_in_jail && refusal->kind != REFUSAL_OVERLOADED)
        gate_refuse_hosts_loopback(conn, refusal);
    return result;
}

void dial_abandon(struct connection *conn)
{
    if (!conn->dial)
        return;
    struct refusal refusal;
    refuse_unanswered(conn, "before the end of the run", &refusal);
    gate_log_refusal(conn, &refusal);
    dial_cancel(conn);
}
