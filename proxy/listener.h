/* Accepts connections and starts each at its door, also when descriptors run out. */
#pragma once

#include "proxy/connection.h"

struct listener {
    LIST_ENTRY(listener) link;
    struct proxy *proxy;
    struct client_group *group; /* or NULL */
    struct stream *stream;
    struct timer pause, turn_end;
    struct arrivals *arrivals; /* or NULL */
    enum step door;
    uint16_t port; /* where the door leads, if that is fixed */
};

/* Takes over `fd`, also on failure. */
MUST_USE bool listener_open(struct proxy *proxy, struct client_group *group, int fd, enum step door,
                            uint16_t port, struct error *err);

/* Takes the connections that wait, and starts them before it returns. */
void listener_accept_all(struct listener *listener);

void listener_close(struct listener *listener);
