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
