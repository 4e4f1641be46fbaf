#include "proxy/dial/dial.h"

#include "proxy/dial/race.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

struct dial {
    struct lookup lookup;
    struct race race;
};

static void dial_free(struct connection *conn)
{
    if (!conn->dial)
        return;
    lookup_cancel(&conn->dial->lookup);
    race_clear(&conn->dial->race);
    timer_stop(&conn->deadline);
    free(conn->dial);
    conn->dial = NULL;
}

static enum dial_result refuse_errno(const struct connection *conn, int error,
                                     struct refusal *refusal)
{
    bool shortage = error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS ||
                    error == EAGAIN;
    enum refusal_kind kind = shortage                ? REFUSAL_OVERLOADED
                             : error == ECONNREFUSED ? REFUSAL_CONNECTION_REFUSED
                             : error == ETIMEDOUT    ? REFUSAL_TIMEOUT
                                                     : REFUSAL_UNREACHABLE;
    refusal_set(refusal, kind, &conn->target, "%s: %s",
                shortage ? "sandy-net has run out of resources" : "cannot connect",
                strerror(error));
    return DIAL_REFUSED;
}

static enum dial_result refuse_unanswered(const struct connection *conn, const char *when,
                                          struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_TIMEOUT, &conn->target, "no answer from %s %s",
                conn->dial->lookup.waiting ? "the name server" : "the host", when);
    return DIAL_REFUSED;
}

static bool begin(struct connection *conn)
{
    struct dial *dial = conn->dial = calloc(1, sizeof *dial);
    if (!dial)
        return false;
    connection_set_deadline(conn, conn->proxy->settings.connect_timeout_ms);
    const struct host *host = &conn->target.host;
    if (host_is_address(host))
        dial->lookup.answer = (struct answer){.addresses = {host->address}, .count = 1};
    else
        resolver_ask(conn->proxy->resolver, host->name, &dial->lookup, connection_waker(conn));
    return true;
}

static bool begin_race(struct connection *conn, struct refusal *refusal)
{
    struct answer *answer = &conn->dial->lookup.answer;
    if (answer->system_error) {
        refuse_errno(conn, answer->system_error, refusal);
        return false;
    }
    if (!answer->count) {
        refusal_set(refusal, REFUSAL_NO_ADDRESS, &conn->target, "cannot look the name up: %s",
                    gai_strerror(answer->error));
        return false;
    }
    if (!gate_admit_addresses(conn, answer->addresses, &answer->count, refusal))
        return false;
    race_start(&conn->dial->race, conn->proxy->loop, answer, conn->target.port,
               connection_waker(conn));
    return true;
}

static enum dial_result advance(struct connection *conn, struct refusal *refusal)
{
    struct dial *dial = conn->dial;
    if (dial->lookup.waiting)
        return DIAL_WAIT;
    if (!dial->race.count && !begin_race(conn, refusal))
        return DIAL_REFUSED;
    enum io result = race_step(&dial->race, &conn->origin, &conn->address);
    if (result == IO_WAIT)
        return DIAL_WAIT;
    if (result != IO_DONE)
        return refuse_errno(conn, dial->race.error, refusal);
    if (gate_log_open(conn, refusal))
        return DIAL_CONNECTED;
    stream_close(&conn->origin);
    return DIAL_REFUSED;
}

enum dial_result dial_step(struct connection *conn, struct refusal *refusal)
{
    if (!conn->dial && !begin(conn))
        return refuse_errno(conn, ENOMEM, refusal);
    enum dial_result result = advance(conn, refusal);
    if (result == DIAL_WAIT && conn->deadline.expired)
        result = refuse_unanswered(conn, "within the --connect-timeout", refusal);
    else if (result == DIAL_WAIT && conn->proxy->clients_gone && !stream_has_input(conn->client))
        result = refuse_unanswered(conn, "before the end of the run", refusal);
    if (result != DIAL_WAIT)
        dial_free(conn);
    return result;
}

void dial_abandon(struct connection *conn)
{
    if (!conn->dial)
        return;
    struct refusal refusal;
    refuse_unanswered(conn, "before the end of the run", &refusal);
    gate_log_refusal(conn, &refusal);
    dial_free(conn);
}
