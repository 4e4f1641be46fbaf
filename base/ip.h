/* IP addresses and networks. An IPv4-mapped IPv6 address always becomes the IPv4 one. */
#pragma once

#include "base/text.h"

#include <netinet/in.h>
#include <sys/socket.h>

enum {
    IP_TEXT_SIZE = INET6_ADDRSTRLEN
};

struct ip {
    uint8_t length; /* 4 or 16; 0 for no address */
    uint8_t bytes[16];
};

struct ip_network {
    struct ip base;
    uint8_t bits;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

#define IP_LOOPBACK_V4 ((struct ip){4, {127, 0, 0, 1}})
#define IP_LOOPBACK_V6 ((struct ip){16, {[15] = 1}})

struct ip ip_from_bytes(const void *bytes, size_t length);

/* Reads dotted-quad IPv4, or IPv6 without brackets. */
MUST_USE bool ip_parse(struct span text, struct ip *ip);

/* Returns `out`, which holds IP_TEXT_SIZE bytes. */
char *ip_format(const struct ip *ip, char *out);

bool ip_equals(const struct ip *a, const struct ip *b);
bool ip_is_loopback(const struct ip *ip);
struct ip ip_masked(const struct ip *ip, unsigned bits);
bool ip_is_in(const struct ip *ip, const struct ip_network *network);

/* The IPv4 address that a NAT64, 6to4 or IPv4-compatible address stands for, if any. */
bool ip_embedded_v4(const struct ip *ip, struct ip *embedded);

socklen_t ip_to_socket_address(const struct ip *ip, uint16_t port, union socket_address *out);

/* False for other families. `port` may be NULL. */
bool ip_from_socket_address(const struct sockaddr *address, struct ip *ip, uint16_t *port);
