/* What is the same on every system. */
#include "proxy/io/platform.h"

#include "base/system.h"

#include <sys/socket.h>

bool platform_is_connected(int fd)
{
    struct sockaddr_storage peer;
    return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
}

/* After a reset the kernel still reports the old count, so the connection is checked first. */
size_t platform_unsent(int fd)
{
    return platform_is_connected(fd) ? system_unsent(fd) : 0;
}
