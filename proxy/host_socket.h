/* Listening sockets that the supervisor makes itself. */
#pragma once

#include "conf/values.h"
#include "proxy/proxy.h"

/*
 * Returns the socket, or -1. It is on the host unless `network` is given. A port of 0 is replaced
 * by the one that the kernel chose.
 */
MUST_USE int host_listen(struct endpoint *address, const struct client_network *network,
                         struct error *err);

/* Publishes a port of the jail or, given the jail's network, shows a port of the host there. */
MUST_USE bool host_forward_port(struct proxy *proxy, struct port_pair pair,
                                const struct client_network *jail, struct error *err);
