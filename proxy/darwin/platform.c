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

int platform_accept(int listener)
{
    return prepared(system_accept(listener));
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
