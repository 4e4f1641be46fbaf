/* How messages travel on a control socket, which each back end decides. */
#pragma once

#include "base/text.h"

#include <sys/types.h>
#include <sys/un.h>

extern const int transport_socket_type;

/* Of the socket `name` in a folder, given both ways. False if the path is too long. */
MUST_USE bool transport_address(int folder, const char *folder_path, const char *name,
                                struct sockaddr_un *address);

/* Whether the peer is this user, and in no jail. */
bool transport_peer_is_owner(int fd);

/* A message holds no newline. */
MUST_USE bool transport_send(int fd, struct span message);

/* Like recv, for one message. */
ssize_t transport_receive(int fd, char *message, size_t size);
