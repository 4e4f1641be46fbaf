/* With POSIX alone. There is no splice, so the relay copies. */
#include "proxy/io/platform.h"

#include "base/fd.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

static int prepared(int fd)
{
    if (fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        fd_close(&fd);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

int platform_tcp_socket(int family)
{
    return prepared(system_socket(family, SOCK_STREAM));
}

int platform_accept(int listener, union socket_address *peer)
{
    int fd = prepared(system_accept(listener));
    if (fd >= 0 && getpeername(fd, &peer->any, &(socklen_t){sizeof *peer}) < 0)
        *peer = (union socket_address){0};
    return fd;
}

void platform_expect_first_write(int fd)
{
    (void)fd;
}

bool platform_relay_pipe(int ends[2], size_t capacity)
{
    (void)capacity;
    ends[0] = ends[1] = -1;
    return false;
}

ssize_t platform_splice(int from, int to, size_t length)
{
    (void)from, (void)to, (void)length;
    errno = ENOSYS;
    return -1;
}
