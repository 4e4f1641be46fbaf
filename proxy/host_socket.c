#include "proxy/host_socket.h"

#include "base/fd.h"
#include "proxy/io/platform.h"

#include <errno.h>

int host_listen(struct endpoint *address, const struct client_network *network, struct error *err)
{
    union socket_address bound;
    socklen_t length = ip_to_socket_address(&address->host.address, address->port, &bound);
    AUTO_CLOSE int fd = network ? network->open_socket(network->context, bound.any.sa_family)
                                : platform_tcp_socket(bound.any.sa_family);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &bound.any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &bound.any, &length) == 0 &&
        ip_from_socket_address(&bound.any, &(struct ip){0}, &address->port))
        return fd_take(&fd);
    char shown[ENDPOINT_TEXT_SIZE];
    error_set_errno(err, "cannot listen on %s", endpoint_format(address, shown));
    return -1;
}

/* Clients try both addresses of localhost, so a server on either means that the port is taken. */
bool host_forward_port(struct proxy *proxy, struct port_pair pair,
                       const struct client_network *jail, struct error *err)
{
    const struct ip addresses[] = {IP_LOOPBACK_V4, IP_LOOPBACK_V6};
    AUTO_CLOSE int v4 =
        host_listen(&(struct endpoint){host_from_address(&addresses[0]), pair.host}, jail, err);
    AUTO_CLOSE int v6 =
        v4 < 0 ? -1
               : host_listen(&(struct endpoint){host_from_address(&addresses[1]), pair.host}, jail,
                             err);
    if (v4 < 0 || (v6 < 0 && err->code != EAFNOSUPPORT && err->code != EADDRNOTAVAIL)) {
        if (jail)
            return fail_within(err, "host-port %u, in the jail", pair.host);
        error_prefix(err, "--publish %u", pair.host);
        return fail_advising(err, "Choose another port on the host: --publish OTHER:%u", pair.jail);
    }
    enum door door = jail ? DOOR_HOST_PORT : DOOR_PUBLISH;
    return proxy_serve(proxy, fd_take(&v4), door, pair.jail, err) &&
           (v6 < 0 || proxy_serve(proxy, fd_take(&v6), door, pair.jail, err));
}
