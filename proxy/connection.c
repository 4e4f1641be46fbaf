#include "proxy/connection.h"

#include "proxy/dial/dial.h"
#include "proxy/gate/gate.h"
#include "proxy/io/platform.h"

#include <string.h>
#include <unistd.h>

enum {
    PATROL_MS = 1000
};

static void on_wake(void *owner)
{
    connection_advance(owner);
}

struct waker connection_waker(struct connection *conn)
{
    return (struct waker){on_wake, conn};
}

struct connection *connection_new(struct proxy *proxy, int fd, const struct stage *door)
{
    struct connection *conn = calloc(1, sizeof *conn);
    if (!conn) {
        close(fd);
        return NULL;
    }
    conn->proxy = proxy;
    LIST_INSERT_HEAD(&proxy->connections, conn, link);
    conn->client = stream_open(proxy->loop, fd, connection_waker(conn));
    if (conn->client && connection_enter(conn, door) != STEP_CLOSE)
        return conn;
    connection_close(conn);
    return NULL;
}

struct client_socket connection_client_socket(const struct connection *conn)
{
    struct client_socket client = {.protocol = IPPROTO_TCP};
    getpeername(conn->client->fd, &client.from.any, &(socklen_t){sizeof client.from});
    getsockname(conn->client->fd, &client.to.any, &(socklen_t){sizeof client.to});
    return client;
}

void connection_find_process(struct connection *conn)
{
    const struct client_network *clients = &conn->proxy->settings.clients;
    if (!clients->find_process)
        return;
    struct client_socket client = connection_client_socket(conn);
    struct process process;
    if (clients->find_process(clients->context, &client, &process)) {
        conn->pid = process.pid;
        conn->exe = strdup(process.exe);
    }
}

void connection_set_parent(struct connection *conn, const struct parent *parent)
{
    policy_release(&conn->parent_owner);
    conn->parent = parent;
    if (parent)
        conn->parent_owner = policy_retain(conn->proxy->settings.policy);
}

/* A socket that is neither read nor written reports nothing, so its reset has to be looked for. */
static bool is_unwatched(const struct connection *conn)
{
    return conn->origin && !conn->client->watched && !conn->client->write_error;
}

static void patrol(void *owner)
{
    struct proxy *proxy = owner;
    timer_stop(&proxy->patrol);
    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        if (!is_unwatched(conn))
            continue;
        if (!conn->client->shut && !proxy->clients_gone &&
            !platform_is_connected(conn->client->fd)) {
            stream_reset_on_close(conn->origin);
            connection_close(conn);
        } else if (!proxy->patrol.handle) {
            timer_start(&proxy->patrol, proxy->loop, PATROL_MS, (struct waker){patrol, proxy});
        }
    }
}

void connection_advance(struct connection *conn)
{
    enum step step;
    do
        step = conn->stage->step(conn);
    while (step == STEP_AGAIN);
    if (step == STEP_CLOSE) {
        connection_close(conn);
        return;
    }
    stream_watch(conn->client);
    stream_watch(conn->origin);
    struct proxy *proxy = conn->proxy;
    if (is_unwatched(conn) && !proxy->patrol.handle)
        timer_start(&proxy->patrol, proxy->loop, PATROL_MS, (struct waker){patrol, proxy});
}

void connection_set_deadline(struct connection *conn, uint64_t milliseconds)
{
    timer_start(&conn->deadline, conn->proxy->loop, milliseconds, connection_waker(conn));
}

static void leave_stage(struct connection *conn)
{
    if (conn->stage && conn->stage->leave)
        conn->stage->leave(conn);
    free(conn->state);
    conn->state = NULL;
    conn->stage = NULL;
}

enum step connection_enter(struct connection *conn, const struct stage *stage)
{
    leave_stage(conn);
    if (stage->state_size && !(conn->state = calloc(1, stage->state_size)))
        return STEP_CLOSE;
    conn->stage = stage;
    return STEP_AGAIN;
}

struct stream *connection_take_origin(struct connection *conn)
{
    struct stream *origin = conn->origin;
    if (origin)
        gate_log_close(conn);
    conn->origin = NULL;
    return origin;
}

void connection_drop_origin(struct connection *conn)
{
    struct stream *origin = connection_take_origin(conn);
    stream_close(&origin);
}

void connection_close(struct connection *conn)
{
    struct proxy *proxy = conn->proxy;
    leave_stage(conn);
    dial_abandon(conn);
    connection_drop_origin(conn);
    stream_close(&conn->client);
    timer_stop(&conn->deadline);
    LIST_REMOVE(conn, link);
    free(conn->rule);
    strings_clear(&conn->inner_hosts);
    proxy->inspected_count -= conn->site != NULL;
    free(conn->site);
    free(conn->standing_refusal);
    free(conn->exe);
    free(conn->parent_login);
    policy_release(&conn->parent_owner);
    free(conn);
    if (LIST_EMPTY(&proxy->connections) && proxy->when_idle.wake)
        proxy->when_idle.wake(proxy->when_idle.owner);
}

void connection_cut(struct connection *conn)
{
    if (conn->origin && (!(conn->origin->ready & UV_WRITABLE) || stream_has_input(conn->client))) {
        struct refusal refusal;
        refusal_set(&refusal, REFUSAL_TIMEOUT, &conn->target,
                    "the run ended before all that it sent had been taken");
        gate_log_refusal(conn, &refusal);
        stream_reset_on_close(conn->origin);
    }
    connection_close(conn);
}
