/* The jail's name server. It answers from the policy alone, and forwards nothing. */
#pragma once

#include "proxy/connection.h"

/* Serves a TCP connection. */
extern const struct stage stage_door_dns;

/* Serves a UDP socket, which it takes over, also on failure. */
MUST_USE bool dns_serve_datagrams(struct proxy *proxy, struct client_group *group, int fd,
                                  struct error *err);

/* Answers what is still waiting, so that it is logged, and closes the socket. */
void dns_stop(struct dns_socket *dns);
