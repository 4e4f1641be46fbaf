#include "proxy/connection.h"

#include <string.h>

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
