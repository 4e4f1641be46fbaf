#include "proxy/connection.h"

#include <string.h>

bool connection_is_local(const struct connection *conn)
{
    return conn->reach == REACH_HOST_PORT || conn->reach == REACH_JAIL_PORT || conn->stays_in_jail;
}

const struct client_network *connection_clients(const struct connection *conn)
{
    return conn->group ? &conn->group->clients : &conn->proxy->settings.clients;
}

struct client_socket connection_client_socket(const struct connection *conn)
{
    struct client_socket client = {.protocol = IPPROTO_TCP};
    getpeername(conn->client->fd, &client.from.any, &(socklen_t){sizeof client.from});
    getsockname(conn->client->fd, &client.to.any, &(socklen_t){sizeof client.to});
    return client;
}

void connection_find_processes(struct connection *const *conns, size_t count)
{
    struct client_socket sockets[MOST_CLIENTS_AT_ONCE] = {0};
    struct process found[MOST_CLIENTS_AT_ONCE];
    const struct client_network *clients = count ? connection_clients(conns[0]) : NULL;
    if (!clients || !clients->find_processes)
        return;
    for (size_t i = 0; i < count; i++)
        sockets[i] = connection_client_socket(conns[i]);
    clients->find_processes(clients->context, sockets, count, found);
    for (size_t i = 0; i < count; i++) {
        conns[i]->pid = found[i].pid;
        conns[i]->ppid = found[i].pid ? found[i].ppid : 0;
        conns[i]->call = found[i].pid ? found[i].call : 0;
        conns[i]->exe = found[i].pid ? strdup(found[i].exe) : NULL;
    }
}

bool connection_set_parent(struct connection *conn, const struct parent *parent)
{
    free(conn->parent);
    conn->parent = parent ? malloc(sizeof *parent) : NULL;
    if (conn->parent)
        *conn->parent = *parent;
    conn->login.tried = 0;
    return conn->parent || !parent;
}

bool connection_set_inspected_name(struct connection *conn, const char *name)
{
    conn->inspected_name = strdup(name);
    conn->proxy->inspected_count += conn->inspected_name != NULL;
    return conn->inspected_name;
}

void connection_set_deadline(struct connection *conn, uint64_t milliseconds)
{
    timer_start(&conn->deadline, conn->proxy->loop, milliseconds, conn->waker);
}
