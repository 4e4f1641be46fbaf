#include "jail/linux/queries_client.h"

#include "base/fd.h"
#include "jail/linux/init/queries.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

static bool ask_init(const struct queries_client *client, struct query query, void *answer,
                     size_t size, int *fd)
{
    query.wants_calls = client->wants_calls;
    *fd = -1;
    if (fd_send_packet(client->socket, &query, sizeof query, -1) &&
        fd_receive_packet(client->socket, answer, size, fd))
        return true;
    /* An inner jail's init can be stopped from the jail around it. This ends it once it goes on. */
    if (errno == EAGAIN)
        shutdown(client->socket, SHUT_RDWR);
    return false;
}

static void find_processes(void *context, const struct client_socket *sockets, size_t count,
                           struct process *found)
{
    AUTO_CLOSE int unwanted = -1;
    struct query query = {QUERY_OWNERS, .count = count};
    memcpy(query.sockets, sockets, count * sizeof *sockets);
    if (!ask_init(context, query, found, count * sizeof *found, &unwanted))
        memset(found, 0, count * sizeof *found);
    for (size_t i = 0; i < count; i++)
        found[i].exe[sizeof found->exe - 1] = '\0';
}

static int open_socket(void *context, int family)
{
    int error;
    int fd;
    if (!ask_init(context, (struct query){QUERY_NEW_SOCKET, .family = family}, &error, sizeof error,
                  &fd))
        return -1;
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    errno = error;
    return fd;
}

struct client_network queries_client_network(struct queries_client *client)
{
    return (struct client_network){client, find_processes, .open_socket = open_socket};
}
