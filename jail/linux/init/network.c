#include "jail/linux/init/network.h"

#include "base/fd.h"
#include "base/thread.h"
#include "jail/linux/init/capture.h"
#include "jail/linux/init/channel.h"
#include "proxy/proxy.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DNS_PORT = 53
};

struct network {
    int channel;
    size_t versions; /* IPv4, and IPv6 unless the kernel has it turned off */
    bool diverts;
    int divert_error;
};

static bool turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

static bool prepare_socket(const struct network *network, int fd, bool v6, enum door door)
{
    if (v6 && !turn_on(fd, IPPROTO_IPV6, IPV6_V6ONLY))
        return false;
    /* For the connections that it accepts. */
    if (door != DOOR_DNS_UDP && !turn_on(fd, IPPROTO_TCP, TCP_NODELAY))
        return false;
    /* The fallback's wildcard listeners share ports with those on loopback. */
    if (!network->diverts)
        return turn_on(fd, SOL_SOCKET, SO_REUSEPORT);
    return door != DOOR_CAPTURE ||
           turn_on(fd, v6 ? IPPROTO_IPV6 : IPPROTO_IP, v6 ? IPV6_TRANSPARENT : IP_TRANSPARENT);
}

static bool open_door(const struct network *network, enum door door, uint16_t port, size_t versions,
                      struct error *err)
{
    for (size_t version = 0; version < versions; version++) {
        bool v6 = version == IP_VERSION_6;
        struct ip ip = v6 ? IP_LOOPBACK_V6 : IP_LOOPBACK_V4;
        if (door == DOOR_CAPTURE && !network->diverts)
            ip = ip_masked(&ip, 0);
        union socket_address address;
        socklen_t length = ip_to_socket_address(&ip, port, &address);
        int type = door == DOOR_DNS_UDP ? SOCK_DGRAM : SOCK_STREAM;
        AUTO_CLOSE int fd = socket(address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0 || !prepare_socket(network, fd, v6, door) ||
            bind(fd, &address.any, length) < 0 ||
            (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0) ||
            !channel_send(network->channel, MESSAGE_SOCKET, (int)door << 16 | port, fd))
            return fail_errno(err, "cannot open port %u in the jail", port);
    }
    return true;
}

static bool open_doors(const struct network *network, enum door door, const struct ports *ports,
                       struct error *err)
{
    for (size_t i = 0; i < ports->count; i++)
        if (!open_door(network, door, ports->items[i], network->versions, err))
            return false;
    return true;
}

static bool open_capture(const struct network *network, const struct init_settings *settings,
                         struct error *err)
{
    if (network->diverts)
        return open_door(network, DOOR_CAPTURE, PLAN_CAPTURE_PORT, network->versions, err);
    if (!settings->quiet && network->divert_error)
        notice("this kernel offers no nftables tproxy (%s), so programs that ignore proxy variables"
               " reach only ports 22, 80, 443 and those named in rules",
               strerror(network->divert_error));
    return open_doors(network, DOOR_CAPTURE, &settings->named_ports, err);
}

static bool open_all_doors(const struct network *network, const struct init_settings *settings,
                           struct error *err)
{
    return open_capture(network, settings, err) &&
           open_door(network, DOOR_PROXY, PLAN_PROXY_PORT, 1, err) &&
           open_door(network, DOOR_DNS_UDP, DNS_PORT, 1, err) &&
           open_door(network, DOOR_DNS, DNS_PORT, 1, err) &&
           open_doors(network, DOOR_HOST_PORT, &settings->host_ports, err);
}

bool network_adopt(int channel, const struct init_settings *settings, struct error *err)
{
    union socket_address address;
    socklen_t length = ip_to_socket_address(&IP_LOOPBACK_V6, 0, &address);
    AUTO_CLOSE int trial = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool has_v6 = trial >= 0 && bind(trial, &address.any, length) == 0;
    struct network network = {.channel = channel, .versions = has_v6 ? IP_VERSIONS : 1};
    return open_all_doors(&network, settings, err);
}

/* Resolvers would try every denied name again under the domain part of the host's name. */
static bool shorten_host_name(void)
{
    char name[256] = "";
    return gethostname(name, sizeof name - 1) == 0 && sethostname(name, strcspn(name, ".")) == 0;
}

static bool build(struct network_builder *builder, struct error *err)
{
    if (!capture_route(IP_VERSION_4))
        return fail_errno(err, "cannot start the jail's loopback device");
    if (!shorten_host_name())
        return fail_errno(err, "cannot set the jail's host name");
    struct network network = {.channel = builder->channel,
                              .versions = capture_route(IP_VERSION_6) ? IP_VERSIONS : 1};
    network.diverts = capture_divert(PLAN_CAPTURE_PORT);
    network.divert_error = errno;
    while (sem_wait(&builder->has_settings) < 0)
        continue;
    return open_all_doors(&network, builder->settings, err);
}

/*
 * Closed connections hold their ports for a minute, so some 28,000 to one destination would use
 * them up. No packet leaves this network, so none can come late. A container may not allow this.
 */
static void reuse_ports_soon(int sysctls)
{
    if (sysctls >= 0)
        (void)!file_write(sysctls, "net/ipv4/tcp_tw_reuse", "1");
}

/* Nothing is lost or queued here, so pacing, as by a host's BBR, would only cost time. */
static void send_without_pacing(int sysctls)
{
    if (sysctls >= 0)
        (void)!file_write(sysctls, "net/ipv4/tcp_congestion_control", "reno");
}

/* The namespace is named by way of a socket, since /proc may be changing meanwhile. */
static void *make_network(void *argument)
{
    struct network_builder *builder = argument;
    AUTO_CLOSE int inside =
        unshare(CLONE_NEWNET) == 0 ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    builder->namespace = inside < 0 ? -1 : ioctl(inside, SIOCGSKNS);
    builder->is_built = builder->namespace < 0
                            ? fail_errno(&builder->error, "cannot make the jail's network")
                            : build(builder, &builder->error);
    AUTO_CLOSE int sysctls = builder->sysctls;
    if (builder->is_built) {
        reuse_ports_soon(sysctls);
        send_without_pacing(sysctls);
    }
    return NULL;
}

bool network_begin(struct network_builder *builder, int channel, struct error *err)
{
    *builder = (struct network_builder){.channel = channel,
                                        .sysctls = open("/proc/sys", O_PATH | O_CLOEXEC)};
    sem_init(&builder->has_settings, 0, 0);
    return thread_start(&builder->thread, make_network, builder) ||
           fail_errno(err, "cannot make the jail's network");
}

void network_open_doors(struct network_builder *builder, const struct init_settings *settings)
{
    builder->settings = settings;
    sem_post(&builder->has_settings);
}

bool network_enter(struct network_builder *builder, struct error *err)
{
    pthread_join(builder->thread, NULL);
    AUTO_CLOSE int namespace = builder->namespace;
    if (!builder->is_built)
        *err = builder->error;
    return builder->is_built && (setns(namespace, CLONE_NEWNET) == 0 ||
                                 fail_errno(err, "cannot enter the jail's network"));
}
