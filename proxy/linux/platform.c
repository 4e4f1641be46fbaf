#include "proxy/io/platform.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

int platform_tcp_socket(int family)
{
    int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

/* It inherits TCP_NODELAY. */
int platform_accept(int listener, union socket_address *peer)
{
    return accept4(listener, &peer->any, &(socklen_t){sizeof *peer}, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

void platform_expect_first_write(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){1}, sizeof(int));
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
