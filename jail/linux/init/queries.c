#include "jail/linux/init/queries.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/thread.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/init/netlink.h"
#include "jail/linux/init/socket_owner.h"
#include "jail/linux/lineage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct server {
    int socket;
    struct socket_owners owners;
};

/* Writes the path of its program to `exe`, which holds PATH_MAX bytes. */
static struct described_owner describe(int processes, unsigned pid, bool wants_call, char *exe)
{
    char path[32];
    text_format(path, sizeof path, "%u/exe", pid);
    ssize_t length = readlinkat(processes, path, exe, PATH_MAX - 1);
    exe[LARGER(length, 0)] = '\0';
    unsigned ancestor = lineage_read(processes, pid, false).ancestor;
    return (struct described_owner){.pid = pid,
                                    .ppid = ancestor > 1 ? ancestor : 0,
                                    .call = wants_call ? ancestry_find_call(processes, pid) : 0};
}

/* All these sockets had connected before the query, so one look at a process serves for all. */
static bool answer_with_owners(struct server *server, const struct query *query)
{
    static struct owners_answer answer;
    unsigned pids[MOST_CLIENTS_AT_ONCE];
    size_t count = SMALLER(query->count, COUNT_OF(pids));
    socket_owners_find(&server->owners, query->sockets, count, pids);
    size_t used = 0;
    for (answer.count = 0; answer.count < count && used + PATH_MAX <= sizeof answer.paths;
         answer.count++) {
        unsigned pid = pids[answer.count];
        struct described_owner *owner = &answer.owners[answer.count];
        size_t first = 0;
        while (pids[first] != pid)
            first++;
        if (!pid || first < answer.count) {
            *owner = pid ? answer.owners[first] : (struct described_owner){0};
            continue;
        }
        *owner = describe(server->owners.processes, pid, query->wants_calls, answer.paths + used);
        owner->exe_at = (unsigned)used;
        used += strlen(answer.paths + used) + 1;
    }
    return fd_send_packet(server->socket, &answer, offsetof(struct owners_answer, paths) + used,
                          -1);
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
