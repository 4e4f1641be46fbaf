#include "proxy/driver.h"

#include "proxy/closing.h"
#include "proxy/dial/dial.h"
#include "proxy/dns/server.h"
#include "proxy/door/direct.h"
#include "proxy/door/proxy_port.h"
#include "proxy/door/socks.h"
#include "proxy/h2/relay.h"
#include "proxy/http/exchange.h"
#include "proxy/io/platform.h"
#include "proxy/origin.h"
#include "proxy/tls/handshakes.h"
#include "proxy/tunnel/tunnel.h"

#include <unistd.h>

enum {
    RESET_CHECK_MS = 1000
};

static const struct stage *const stages[] = {
    [STAGE_DOOR_PROXY] = &stage_door_proxy,
    [STAGE_DOOR_CAPTURE] = &stage_door_capture,
    [STAGE_DOOR_DNS] = &stage_door_dns,
    [STAGE_DOOR_HOST_PORT] = &stage_door_host_port,
    [STAGE_DOOR_PUBLISH] = &stage_door_publish,
    [STAGE_SOCKS] = &stage_socks,
    [STAGE_DIAL] = &stage_dial,
    [STAGE_TUNNEL] = &stage_tunnel,
    [STAGE_WEBSOCKET] = &stage_websocket,
    [STAGE_TLS] = &stage_tls,
    [STAGE_HTTP_PROXY] = &stage_http_proxy,
    [STAGE_HTTP_CAPTURED] = &stage_http_captured,
    [STAGE_HTTP_IN_TUNNEL] = &stage_http_in_tunnel,
    [STAGE_HTTP2] = &stage_http2,
    [STAGE_CLOSE_CLIENT] = &stage_close_client,
    [STAGE_RESET_CLIENT] = &stage_reset_client,
    [STAGE_CLOSE_ORIGIN] = &stage_close_origin,
    [STAGE_RESET_ORIGIN] = &stage_reset_origin,
};

static void drop_state(struct connection *conn)
{
    if (conn->stage && conn->stage->leave && (conn->state || !conn->stage->state_size))
        conn->stage->leave(conn);
    free(conn->state);
    conn->state = NULL;
}

static void leave_stage(struct connection *conn)
{
    drop_state(conn);
    conn->stage = NULL;
}

static bool ensure_state(struct connection *conn)
{
    if (conn->state || !conn->stage->resume)
        return true;
    if ((conn->state = calloc(1, conn->stage->state_size)))
        conn->stage->resume(conn);
    return conn->state;
}

static bool enter_stage(struct connection *conn, enum step next)
{
    const struct stage *stage = stages[next];
    leave_stage(conn);
    if (stage->state_size && !(conn->state = calloc(1, stage->state_size)))
        return false;
    conn->stage = stage;
    return !stage->enter || stage->enter(conn);
}

static void on_wake(void *owner)
{
    driver_advance(owner);
}

struct connection *driver_open(struct proxy *proxy, int fd, enum step door)
{
    struct connection *conn = calloc(1, sizeof *conn);
    if (!conn) {
        close(fd);
        return NULL;
    }
    conn->proxy = proxy;
    conn->waker = (struct waker){on_wake, conn};
    LIST_INSERT_HEAD(&proxy->connections, conn, link);
    conn->client = stream_open(proxy->loop, fd, conn->waker);
    if (conn->client && enter_stage(conn, door))
        return conn;
    driver_close(conn);
    return NULL;
}

/* A socket that is not being polled gives no event when it is reset, so a timer checks it. */
static bool is_unwatched(const struct connection *conn)
{
    return conn->origin && !conn->client->polled.awaited && !conn->client->write_error;
}

static void check_for_resets(void *owner)
{
    struct proxy *proxy = owner;
    timer_stop(&proxy->reset_check);
    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        if (!is_unwatched(conn))
            continue;
        if (!conn->client->shut && !proxy->clients_gone &&
            !platform_is_connected(conn->client->fd)) {
            stream_reset_on_close(conn->origin);
            driver_close(conn);
        } else if (!proxy->reset_check.handle) {
            timer_start(&proxy->reset_check, proxy->loop, RESET_CHECK_MS,
                        (struct waker){check_for_resets, proxy});
        }
    }
}

void driver_advance(struct connection *conn)
{
    if (!ensure_state(conn)) {
        /* Or each side would take it for the other's clean end. */
        stream_reset_on_close(conn->client);
        if (conn->origin)
            stream_reset_on_close(conn->origin);
        driver_close(conn);
        return;
    }
    for (enum step step; (step = conn->stage->step(conn)) != STEP_WAIT;) {
        if (step == STEP_CLOSE || (step != STEP_AGAIN && !enter_stage(conn, step))) {
            driver_close(conn);
            return;
        }
    }
    if (conn->stage->is_idle && conn->stage->is_idle(conn))
        drop_state(conn);
    stream_watch(conn->client);
    stream_watch(conn->origin);
    struct proxy *proxy = conn->proxy;
    if (is_unwatched(conn) && !proxy->reset_check.handle)
        timer_start(&proxy->reset_check, proxy->loop, RESET_CHECK_MS,
                    (struct waker){check_for_resets, proxy});
}

void driver_close(struct connection *conn)
{
    struct proxy *proxy = conn->proxy;
    leave_stage(conn);
    dial_abandon(conn);
    origin_close(conn);
    stream_close(&conn->client);
    timer_stop(&conn->deadline);
    LIST_REMOVE(conn, link);
    buffer_clear(&conn->sent_early);
    free(conn->rule);
    strings_clear(&conn->inner_hosts);
    proxy->inspected_count -= conn->inspected_name != NULL;
    free(conn->inspected_name);
    free(conn->origin_failure);
    free(conn->exe);
    free(conn->login.field);
    free(conn->parent);
    client_group_release(&conn->group);
    free(conn);
    if (LIST_EMPTY(&proxy->connections) && proxy->when_idle.wake)
        proxy->when_idle.wake(proxy->when_idle.owner);
}

void driver_abort(struct connection *conn)
{
    if (conn->origin && (!(conn->origin->ready & UV_WRITABLE) || stream_has_input(conn->client))) {
        struct refusal refusal;
        refusal_set(&refusal, REFUSAL_TIMEOUT, &conn->target,
                    "the run ended before all that it sent had been taken");
        gate_log_refusal(conn, &refusal);
        stream_reset_on_close(conn->origin);
    }
    driver_close(conn);
}
