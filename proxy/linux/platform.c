#include "proxy/io/platform.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static int without_delay(int fd)
{
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

int platform_tcp_socket(int family)
{
    return without_delay(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

int platform_accept(int listener)
{
    return without_delay(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

bool platform_is_connected(int fd)
{
    struct sockaddr_storage peer;
    return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
}

size_t platform_unsent(int fd)
{
    /* After a reset the count stays as it was. */
    int unsent = 0;
    return platform_is_connected(fd) && ioctl(fd, SIOCOUTQ, &unsent) == 0 ? (size_t)unsent : 0;
}

bool platform_relay_pipe(int ends[2], size_t capacity)
{
    if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
        return false;
    fcntl(ends[1], F_SETPIPE_SZ, (int)capacity); /* a smaller pipe is only slower */
    return true;
}

ssize_t platform_splice(int from, int to, size_t length)
{
    return splice(from, NULL, to, NULL, length, SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
}
