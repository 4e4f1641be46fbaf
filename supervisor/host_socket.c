#include "supervisor/host_socket.h"

#include "base/fd.h"
#include "proxy/io/platform.h"

int host_listen(struct endpoint *address, struct error *err)
{
    union socket_address bound;
    socklen_t length = ip_to_socket_address(&address->host.address, address->port, &bound);
    AUTO_CLOSE int fd = platform_tcp_socket(bound.any.sa_family);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &bound.any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &bound.any, &length) == 0 &&
        ip_from_socket_address(&bound.any, &(struct ip){0}, &address->port))
        return fd_take(&fd);
    char shown[ENDPOINT_TEXT_SIZE];
    error_set_errno(err, "cannot listen on %s", endpoint_format(address, shown));
    return -1;
}
