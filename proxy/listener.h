/* Accepts connections and starts each at its door, also when descriptors run out. */
#pragma once

#include "proxy/connection.h"

struct listener {
    LIST_ENTRY(listener) link;
    struct proxy *proxy;
    struct client_group *group; /* or NULL */
    struct stream *stream;
    struct timer pause;
    enum step door;
    uint16_t port; /* where the door leads, if that is fixed */
};

/* Takes over `fd`, also on failure. */
MUST_USE bool listener_open(struct proxy *proxy, struct client_group *group, int fd, enum step door,
                            uint16_t port, struct error *err);

/* Takes up to `most` waiting connections. */
void listener_accept(struct listener *listener, size_t most);

void listener_close(struct listener *listener);
