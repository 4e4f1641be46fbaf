#include "supervisor/linux/network.h"

#include "base/fd.h"
#include "base/ip.h"
#include "supervisor/jail.h"
#include "supervisor/linux/channel.h"

#include <net/if.h>
#include <sys/ioctl.h>

static bool raise_loopback(void)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    return fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0;
}

bool network_build(const struct plan *plan, int channel, struct error *err)
{
    if (!raise_loopback())
        return fail_errno(err, "cannot start the jail's loopback device");
    union socket_address address;
    socklen_t length = ip_to_socket_address(&IP_LOOPBACK_V4, plan->proxy_port, &address);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, &address.any, length) < 0 || listen(fd, SOMAXCONN) < 0 ||
        !channel_send(channel, MESSAGE_SOCKET, JAIL_SOCKET_PROXY, fd))
        return fail_errno(err, "cannot open the proxy's port in the jail");
    return true;
}
