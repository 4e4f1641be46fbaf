#include "jail/linux/queries_client.h"

#include "base/fd.h"
#include "jail/linux/init/queries.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

/* An inner jail's init can be stopped from the jail around it. This ends it once it goes on. */
static void note_failure(const struct queries_client *client)
{
    if (errno == EAGAIN)
        shutdown(client->socket, SHUT_RDWR);
}

static void ask_for_owners(struct queries_client *client, const struct client_socket *sockets,
                           size_t count, struct client_process *found)
{
    struct query query = {QUERY_OWNERS, .wants_calls = client->wants_calls, .count = count};
    memcpy(query.sockets, sockets, count * sizeof *sockets);
    if (!count)
        return;
    if (!fd_send_packet(client->socket, &query, sizeof query, -1)) {
        note_failure(client);
        return;
    }
    client->awaited.sockets = sockets;
    client->awaited.found = found;
    client->awaited.count = count;
}

static struct client_process read_owner(const struct described_owner *owner, struct span paths)
{
    if (!owner->pid || owner->exe_at >= paths.length)
        return (struct client_process){0};
    struct span exe = span_from(paths, owner->exe_at);
    return (struct client_process){owner->pid, owner->ppid, owner->call,
                                   strndup(exe.data, SMALLER(exe.length, (size_t)PATH_MAX - 1))};
}

static void take_answer(struct queries_client *client)
{
    const size_t paths_at = offsetof(struct owners_answer, paths);
    size_t asked = client->awaited.count;
    client->awaited.count = 0;
    struct owners_answer answer;
    ssize_t length;
    while ((length = recv(client->socket, &answer, sizeof answer, 0)) < 0 && errno == EINTR)
        continue;
    if (length < 0)
        note_failure(client);
    if (length < (ssize_t)paths_at || !answer.count || answer.count > asked)
        return;
    struct span paths = {answer.paths, (size_t)length - paths_at};
    for (size_t i = 0; i < answer.count; i++)
        client->awaited.found[i] = read_owner(&answer.owners[i], paths);
    ask_for_owners(client, client->awaited.sockets + answer.count, asked - answer.count,
                   client->awaited.found + answer.count);
}

/* Also before any other query, so that each answer goes to its own. */
static void await_processes(void *context)
{
    struct queries_client *client = context;
    while (client->awaited.count)
        take_answer(client);
}

static void find_processes(void *context, const struct client_socket *sockets, size_t count,
                           struct client_process *found)
{
    await_processes(context);
    ask_for_owners(context, sockets, count, found);
}

static int open_socket(void *context, int family)
{
    const struct queries_client *client = context;
    struct query query = {QUERY_NEW_SOCKET, .family = family};
    int error;
    int fd;
    await_processes(context);
    if (!fd_send_packet(client->socket, &query, sizeof query, -1) ||
        !fd_receive_packet(client->socket, &error, sizeof error, &fd)) {
        note_failure(client);
        return -1;
    }
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    errno = error;
    return fd;
}

struct client_network queries_client_network(struct queries_client *client)
{
    return (struct client_network){client, find_processes, await_processes,
                                   .open_socket = open_socket};
}

void queries_client_stop(struct queries_client *client)
{
    await_processes(client);
    client->socket = -1;
}
