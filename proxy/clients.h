/* What the proxy asks of the jail, since only the jail can look into the clients' network. */
#pragma once

#include "base/ip.h"
#include "base/process.h"

struct client_socket {
    int protocol;
    union socket_address from, to;
};

enum {
    MOST_CLIENTS_AT_ONCE = 8
};

/* The functions are NULL when there is no jail. */
struct client_network {
    void *context;
    /* For several at once, so that they share one wait. The pid is 0 where none is found. */
    void (*find_processes)(void *context, const struct client_socket *sockets, size_t count,
                           struct process *found);
    /* Like platform_tcp_socket, in the clients' network. */
    int (*open_socket)(void *context, int family);
    bool routes_only_loopback; /* so names must resolve to addresses there */
};
