/* The supervisor's side of init/queries.h. */
#pragma once

#include "proxy/clients.h"

struct queries_client {
    int socket;       /* borrowed */
    bool wants_calls; /* finding them takes time, so only a jail that has had one asks */
    struct {
        const struct client_socket *sockets;
        struct client_process *found;
        size_t
            count; /* 0 unless init has been asked for them, and its answer is still to be read */
    } awaited;
};

struct client_network queries_client_network(struct queries_client *client);

/* Call before closing the socket, unless the proxy has closed the listeners of these clients. */
void queries_client_stop(struct queries_client *client);
