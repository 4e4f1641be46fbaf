/* The supervisor's side of init/queries.h. */
#pragma once

#include "proxy/clients.h"

struct queries_client {
    int socket;       /* borrowed */
    bool wants_calls; /* finding them takes time, so only a jail that has had one asks */
};

struct client_network queries_client_network(struct queries_client *client);
