/* What the proxy asks of the jail, since only the jail can look into the clients' network. */
#pragma once

#include "base/ip.h"
#include "base/process.h"

struct client_socket {
    int protocol;
    union socket_address from, to;
};

/* The functions are NULL when there is no jail. */
struct client_network {
    void *context;
    bool (*find_process)(void *context, const struct client_socket *socket, struct process *found);
    /* Like platform_tcp_socket, in the clients' network. */
    int (*open_socket)(void *context, int family);
};
