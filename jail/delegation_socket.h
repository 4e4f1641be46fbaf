/* How `sandy-net run` in a jail with --delegate reaches that jail's supervisor. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Every jail has this folder. On a host only root could make it, while anyone could take the name.
 */
#define JAIL_MARK "/run/sandy-net"

enum {
    DELEGATION_MOST_DEPTH = 8,
    DELEGATION_MOST_AT_ONCE = 64, /* in a jail and all below it */
};

/* An abstract name, so each network has its own. Returns the address's length. */
static inline socklen_t delegation_address(struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX, .sun_path = "\0sandy-net-delegate"};
    return offsetof(struct sockaddr_un, sun_path) + sizeof "sandy-net-delegate";
}
