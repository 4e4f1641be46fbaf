#include "proxy/listener.h"

#include "base/fd.h"
#include "proxy/driver.h"
#include "proxy/io/platform.h"

#include <errno.h>
#include <fcntl.h>

enum {
    PAUSE_MS = 20,
    /* A client on the spare descriptor gets little time, since the next one needs it too. */
    SPARE_HANDSHAKE_MS = 500,
};

/* Clients that have been accepted. The loop does other work while the jail finds their processes.
 */
struct arrivals {
    size_t count;
    struct {
        int fd;
        bool is_on_spare;
    } clients[MOST_CLIENTS_AT_ONCE];
    struct client_socket sockets[MOST_CLIENTS_AT_ONCE];
    struct client_process processes[MOST_CLIENTS_AT_ONCE];
    struct client_network asked; /* zeroed if none was */
};

static bool is_shortage(int code)
{
    return code == EMFILE || code == ENFILE || code == ENOBUFS || code == ENOMEM;
}

static void start_one(const struct listener *listener, const struct arrivals *arrivals, size_t i)
{
    const struct client_process *process = &arrivals->processes[i];
    struct connection *conn = driver_open(listener->proxy, arrivals->clients[i].fd, listener->door);
    if (!conn) {
        free(process->exe);
        return;
    }
    conn->group = client_group_retain(listener->group);
    conn->pid = process->pid;
    conn->ppid = process->ppid;
    conn->call = process->call;
    conn->exe = process->exe;
    conn->target.port = listener->port;
    if (listener->door == STAGE_DOOR_CAPTURE)
        ip_from_socket_address(&arrivals->sockets[i].to.any, &conn->target.host.address,
                               &conn->target.port);
    connection_set_deadline(conn,
                            arrivals->clients[i].is_on_spare ? SPARE_HANDSHAKE_MS : HANDSHAKE_MS);
    driver_advance(conn);
}

static void restore_spare(struct listener *listener)
{
    int saved = errno;
    if (listener->proxy->spare_fd < 0)
        listener->proxy->spare_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    errno = saved;
}

static void start_arrivals(void *owner)
{
    struct listener *listener = owner;
    AUTO_FREE struct arrivals *arrivals = listener->arrivals;
    listener->arrivals = NULL;
    timer_stop(&listener->turn_end);
    if (!arrivals)
        return;
    if (arrivals->asked.await_processes)
        arrivals->asked.await_processes(arrivals->asked.context);
    for (size_t i = 0; i < arrivals->count; i++)
        start_one(listener, arrivals, i);
    restore_spare(listener);
}

/* With no descriptor left, the client gets the spare one; its dial then fails and says why. */
static bool accept_one(struct listener *listener, struct arrivals *arrivals)
{
    struct proxy *proxy = listener->proxy;
    struct client_socket *socket = &arrivals->sockets[arrivals->count];
    socket->protocol = IPPROTO_TCP;
    int fd = platform_accept(listener->stream->fd, &socket->from);
    bool takes_spare = fd < 0 && is_shortage(errno) && proxy->spare_fd >= 0;
    if (takes_spare) {
        fd_close(&proxy->spare_fd);
        fd = platform_accept(listener->stream->fd, &socket->from);
    }
    restore_spare(listener);
    if (fd < 0)
        return false;
    getsockname(fd, &socket->to.any, &(socklen_t){sizeof socket->to});
    arrivals->clients[arrivals->count].fd = fd;
    arrivals->clients[arrivals->count++].is_on_spare = takes_spare;
    return true;
}

static void ask_for_processes(const struct listener *listener, struct arrivals *arrivals)
{
    const struct client_network *clients =
        listener->group ? &listener->group->clients : &listener->proxy->settings.clients;
    if (!arrivals->count || !clients->find_processes || listener->door == STAGE_DOOR_PUBLISH ||
        listener->door == STAGE_DOOR_DNS)
        return;
    arrivals->asked = *clients;
    clients->find_processes(clients->context, arrivals->sockets, arrivals->count,
                            arrivals->processes);
}

static void await_clients(struct listener *listener, bool is_short)
{
    if (is_short)
        timer_start(&listener->pause, listener->proxy->loop, PAUSE_MS, listener->stream->waker);
    else
        listener->stream->wanted = UV_READABLE;
    stream_watch(listener->stream);
}

/* True if more may be waiting. */
static bool gather_arrivals(struct listener *listener)
{
    start_arrivals(listener);
    restore_spare(listener);
    struct arrivals *arrivals = listener->arrivals = calloc(1, sizeof *arrivals);
    bool accepted = arrivals;
    while (accepted && arrivals->count < MOST_CLIENTS_AT_ONCE)
        accepted = accept_one(listener, arrivals);
    await_clients(listener, !arrivals || (!accepted && is_shortage(errno)));
    if (arrivals)
        ask_for_processes(listener, arrivals);
    return accepted;
}

static void on_wake(void *owner)
{
    struct listener *listener = owner;
    gather_arrivals(listener);
    timer_start(&listener->turn_end, listener->proxy->loop, 0,
                (struct waker){start_arrivals, listener});
    if (listener->turn_end.expired)
        start_arrivals(listener);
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
    restore_spare(listener);
    await_clients(listener, false);
    return true;
}

void listener_accept_all(struct listener *listener)
{
    for (size_t taken = 0; taken < SOMAXCONN && gather_arrivals(listener);)
        taken += MOST_CLIENTS_AT_ONCE;
    start_arrivals(listener);
}

void listener_close(struct listener *listener)
{
    start_arrivals(listener);
    LIST_REMOVE(listener, link);
    stream_close(&listener->stream);
    timer_stop(&listener->pause);
    free(listener);
}
