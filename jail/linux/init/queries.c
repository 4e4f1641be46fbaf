#include "jail/linux/init/queries.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/thread.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/init/netlink.h"
#include "jail/linux/init/socket_owner.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct server {
    int socket;
    struct socket_owners owners;
};

static bool answer_with_owners(struct server *server, const struct query *query)
{
    static struct process found[MOST_CLIENTS_AT_ONCE];
    size_t count = SMALLER(query->count, COUNT_OF(found));
    for (size_t i = 0; i < count; i++) {
        if (!socket_owner_find(&server->owners, &query->sockets[i], &found[i]))
            found[i].pid = 0;
        found[i].call =
            query->wants_calls ? ancestry_find_call(server->owners.processes, found[i].pid) : 0;
    }
    return fd_send_packet(server->socket, found, count * sizeof *found, -1);
}

static bool answer(struct server *server, const struct query *query)
{
    if (query->type == QUERY_OWNERS)
        return answer_with_owners(server, query);
    AUTO_CLOSE int fd = socket(query->family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd_send_packet(server->socket, &(int){errno}, sizeof(int), fd);
}

static void *serve(void *argument)
{
    struct server *server = argument;
    struct query query;
    int unwanted;
    while (fd_receive_packet(server->socket, &query, sizeof query, &unwanted) &&
           answer(server, &query))
        continue;
    _exit(EXIT_REFUSED);
}

int queries_start(int processes, struct error *err)
{
    static struct server server;
    int ends[2];
    pthread_t thread;
    /* Without this one, the log only lacks the process behind each connection. */
    server.owners = (struct socket_owners){.diagnostics = netlink_open(NETLINK_SOCK_DIAG),
                                           .processes = processes};
    if (server.owners.processes >= 0 && system_socket_pair(SOCK_SEQPACKET, ends)) {
        server.socket = ends[0];
        if (thread_start(&thread, serve, &server))
            return ends[1];
    }
    error_set_errno(err, "cannot connect the jail to its supervisor");
    return -1;
}
