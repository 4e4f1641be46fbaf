/* What the proxy asks of the jail, since only the jail can look into the clients' network. */
#pragma once

#include "base/ip.h"

struct client_socket {
    int protocol;
    union socket_address from, to;
};

/* The process behind such a socket, as in base/process.h. All zero if it is unknown. */
struct client_process {
    unsigned pid, ppid, call;
    char *exe; /* allocated */
};

enum {
    MOST_CLIENTS_AT_ONCE = 32
};

/* The functions are NULL when there is no jail. */
struct client_network {
    void *context;
    /*
     * For several at once, so that they share one wait. `found` starts zeroed. Both arrays must
     * last until await_processes has returned, which fills `found` in; it is NULL if that is done.
     */
    void (*find_processes)(void *context, const struct client_socket *sockets, size_t count,
                           struct client_process *found);
    void (*await_processes)(void *context);
    /* Like platform_tcp_socket, in the clients' network. */
    int (*open_socket)(void *context, int family);
    bool routes_only_loopback; /* so names must resolve to addresses there */
};
