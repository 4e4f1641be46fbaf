#include "proxy/listener.h"

#include "base/fd.h"
#include "proxy/driver.h"
#include "proxy/io/platform.h"

#include <errno.h>
#include <fcntl.h>

enum {
    ACCEPTS_PER_TURN = MOST_CLIENTS_AT_ONCE,
    PAUSE_MS = 20,
    /* A client on the spare descriptor gets little time, since the next one needs it too. */
    SPARE_HANDSHAKE_MS = 500,
};

static void on_wake(void *owner)
{
    listener_accept(owner, ACCEPTS_PER_TURN);
}

bool listener_open(struct proxy *proxy, struct client_group *group, int fd, enum step door,
                   uint16_t port, struct error *err)
{
    struct listener *listener = calloc(1, sizeof *listener);
    struct stream *stream = stream_open(proxy->loop, fd, (struct waker){on_wake, listener});
    if (!listener || !stream) {
        stream_close(&stream);
        free(listener);
        return fail_memory(err);
    }
    *listener = (struct listener){
        .proxy = proxy, .group = group, .stream = stream, .door = door, .port = port};
    LIST_INSERT_HEAD(&proxy->listeners, listener, link);
    listener_accept(listener, 0);
    return true;
}

static bool is_shortage(int code)
{
    return code == EMFILE || code == ENFILE || code == ENOBUFS || code == ENOMEM;
}

/* Clients that have been accepted, and have not yet taken their first step. */
struct arrivals {
    struct connection *conns[MOST_CLIENTS_AT_ONCE];
    struct client_socket sockets[MOST_CLIENTS_AT_ONCE];
    size_t count;
};

static void start_all(const struct listener *listener, struct arrivals *arrivals)
{
    if (listener->door != STAGE_DOOR_PUBLISH && listener->door != STAGE_DOOR_DNS)
        connection_find_processes(arrivals->conns, arrivals->sockets, arrivals->count);
    for (size_t i = 0; i < arrivals->count; i++)
        driver_advance(arrivals->conns[i]);
    arrivals->count = 0;
}

/* With no descriptor left, the client gets the spare one; its dial then fails and says why. */
static bool accept_one(struct listener *listener, struct arrivals *arrivals)
{
    struct proxy *proxy = listener->proxy;
    uint64_t handshake_ms = HANDSHAKE_MS;
    struct client_socket *socket = &arrivals->sockets[arrivals->count];
    *socket = (struct client_socket){.protocol = IPPROTO_TCP};
    int fd = platform_accept(listener->stream->fd, &socket->from);
    if (fd < 0 && is_shortage(errno) && proxy->spare_fd >= 0) {
        fd_close(&proxy->spare_fd);
        fd = platform_accept(listener->stream->fd, &socket->from);
        handshake_ms = SPARE_HANDSHAKE_MS;
    }
    struct connection *conn = fd < 0 ? NULL : driver_open(proxy, fd, listener->door);
    if (conn) {
        conn->group = client_group_retain(listener->group);
        conn->target.port = listener->port;
        getsockname(fd, &socket->to.any, &(socklen_t){sizeof socket->to});
        if (listener->door == STAGE_DOOR_CAPTURE)
            ip_from_socket_address(&socket->to.any, &conn->target.host.address, &conn->target.port);
        connection_set_deadline(conn, handshake_ms);
        arrivals->conns[arrivals->count++] = conn;
    }
    if (arrivals->count == COUNT_OF(arrivals->conns))
        start_all(listener, arrivals);
    return fd >= 0;
}

static void restore_spare(struct listener *listener)
{
    int saved = errno;
    if (listener->proxy->spare_fd < 0)
        listener->proxy->spare_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    errno = saved;
}

void listener_accept(struct listener *listener, size_t most)
{
    struct arrivals arrivals = {0};
    bool accepted = true;
    restore_spare(listener);
    for (size_t i = 0; i < most && accepted; i++) {
        accepted = accept_one(listener, &arrivals);
        restore_spare(listener);
    }
    bool is_short = !accepted && is_shortage(errno);
    start_all(listener, &arrivals);
    restore_spare(listener);
    if (is_short)
        timer_start(&listener->pause, listener->proxy->loop, PAUSE_MS, listener->stream->waker);
    else
        listener->stream->wanted = UV_READABLE;
    stream_watch(listener->stream);
}

void listener_close(struct listener *listener)
{
    LIST_REMOVE(listener, link);
    stream_close(&listener->stream);
    timer_stop(&listener->pause);
    free(listener);
}
