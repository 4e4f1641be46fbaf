#include "jail/inner.h"

#include "base/fd.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/inner_order.h"
#include "jail/linux/inner_sockets.h"
#include "jail/linux/notify/call_sources.h"
#include "jail/linux/queries_client.h"
#include "jail/linux/socket_protection.h"
#include "proxy/io/watch.h"

#include <errno.h>
#include <sys/socket.h>

enum {
    PATIENCE_SECONDS = 5 /* with an init that a process of the jail around it has stopped */
};

struct inner_jail {
    struct inner_start start; /* without what it only borrowed */
    unsigned depth;
    int channel, call_news, status;
    int handles[HANDLE_COUNT];
    struct queries_client queries;
    struct watch *watch;
};

static void limit_waits(int socket)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

/* The guard launches the command, once it hears its calls. */
static bool tell_guard(struct inner_jail *inner)
{
    struct call_news news = {inner->depth, inner->start.clients->origin};
    if (!fd_send_packet(inner->call_news, &news, sizeof news, inner->channel))
        return false;
    bool is_sent = true;
    for (size_t i = 0; is_sent && i < CALL_NEWS_HANDLES; i++)
        is_sent = fd_send_packet(inner->call_news, "", 1, inner->handles[call_news_handles[i]]);
    if (!is_sent) /* or the guard, and so the whole jail, would wait for the rest */
        shutdown(inner->call_news, SHUT_RDWR);
    return is_sent;
}

static bool launch(struct inner_jail *inner, struct error *err)
{
    bool is_heard = inner->call_news >= 0 && inner->handles[HANDLE_WRITES] >= 0;
    inner->queries.socket = inner->handles[HANDLE_QUERIES];
    inner->start.clients->clients = queries_client_network(&inner->queries);
    if (inner->handles[HANDLE_DELEGATION] >= 0)
        inner->start.on_delegation_socket(inner->start.owner,
                                          fd_take(&inner->handles[HANDLE_DELEGATION]));
    bool is_launched =
        is_heard ? tell_guard(inner) : channel_send(inner->channel, MESSAGE_LAUNCH, 0, -1);
    for (size_t i = 0; i < CALL_NEWS_HANDLES; i++)
        fd_close(&inner->handles[call_news_handles[i]]);
    return is_launched || fail_errno(err, "cannot launch the command");
}

static bool obey(struct inner_jail *inner, const struct message *message, int fd, struct error *err)
{
    if (message->type == MESSAGE_HANDLE) {
        limit_waits(fd);
        inner->handles[message->value] = fd;
    }
    if (message->type == MESSAGE_SOCKET)
        return proxy_serve_group(inner->start.proxy, inner->start.clients, fd,
                                 (enum door)(message->value >> 16), (uint16_t)message->value, err);
    if (message->type == MESSAGE_ENDED)
        inner->status = message->value;
    if (message->type == MESSAGE_FAILED)
        notice("in a narrowed command: %s", message->error.text);
    return message->type != MESSAGE_READY || launch(inner, err);
}

static void on_messages(void *owner)
{
    struct inner_jail *inner = owner;
    struct message message;
    struct error err;
    for (int fd; channel_receive(inner->channel, &message, &fd);) {
        if (!obey(inner, &message, fd, &err)) {
            channel_send_error(inner->channel, &err);
            errno = EPIPE;
            break;
        }
    }
    if (errno != EAGAIN)
        inner->start.on_end(inner->start.owner);
}

static bool send_order(struct inner_jail *inner, const struct inner_start *start, int starts)
{
    int ends[2];
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return false;
    AUTO_CLOSE int its_end = ends[1];
    inner->channel = ends[0];
    struct inner_order order = {start->number, start->delegates, *start->host_ports};
    AUTO_CODEC struct codec message = {0};
    CODEC_VALUE(&message, order);
    narrowed_transfer(&message, (struct narrowed *)start->narrowed);
    bool may_split = start->delegates;
    for (size_t i = 0; i < start->narrowed->count; i++)
        may_split |= start->narrowed->layers[i].of[NARROWED_WRITE].count > 0;
    return (inner->watch =
                watch_start(start->loop, inner->channel, (struct waker){on_messages, inner})) &&
           codec_send(inner->channel, &message, start->caller) &&
           fd_send_packet(starts, &may_split, sizeof may_split, its_end);
}

static bool check_machine(int starts, struct error *err)
{
    struct error lack;
    if (starts < 0)
        return fail(err, "narrowing a command is not available in this kind of jail");
    return socket_protection(&lack) != SOCKETS_BY_MASKS ||
           fail(err, "narrowing a command is not available on this machine, which cannot keep it "
                     "from the sockets of other commands; see `sandy-net doctor`");
}

struct inner_jail *inner_jail_start(struct jail *jail, const struct inner_start *start,
                                    struct error *err)
{
    struct inner_sockets outer = jail_inner_sockets(jail);
    int starts = start->parent ? start->parent->handles[HANDLE_INNER_STARTS] : outer.starts;
    if (!check_machine(starts, err))
        return NULL;
    struct inner_jail *inner = malloc(sizeof *inner);
    if (!inner) {
        error_set(err, "out of memory");
        return NULL;
    }
    *inner = (struct inner_jail){*start, start->parent ? start->parent->depth + 1 : 1, -1,
                                 outer.call_news, .status = -1};
    for (size_t i = 0; i < HANDLE_COUNT; i++)
        inner->handles[i] = -1;
    if (send_order(inner, start, starts))
        return inner;
    error_set_errno(err, "cannot start a narrowed command");
    inner_jail_free(inner);
    return NULL;
}

/* Its init ends when the socket for queries closes. */
int inner_jail_free(struct inner_jail *inner)
{
    struct message message;
    while (inner->watch && channel_receive(inner->channel, &message, NULL))
        if (message.type == MESSAGE_ENDED)
            inner->status = message.value;
    int status = inner->status;
    proxy_close_group(inner->start.proxy, inner->start.clients);
    watch_stop(&inner->watch);
    fd_close(&inner->channel);
    for (size_t i = 0; i < HANDLE_COUNT; i++)
        fd_close(&inner->handles[i]);
    free(inner);
    return status;
}

unsigned jail_own_call(void)
{
    AUTO_CLOSE int processes = open("/proc", O_PATH | O_CLOEXEC);
    return ancestry_find_call(processes, (unsigned)getpid());
}
