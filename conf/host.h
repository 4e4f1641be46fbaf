/*
 * Hosts in canonical form. Rules and requests both pass through here, so two spellings of one
 * destination can never get different verdicts.
 */
#pragma once

#include "base/error.h"
#include "base/ip.h"

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
    HOST_NAME_SIZE = 254,
    ENDPOINT_TEXT_SIZE = HOST_NAME_SIZE + sizeof "[]:65535",
};

struct host {
    char name[HOST_NAME_SIZE]; /* lower-case ASCII without a trailing dot, or `address` as text */
    struct ip address;         /* of length 0 for a name */
};

struct endpoint {
    struct host host;
    uint16_t port;
};

static inline bool host_is_address(const struct host *host)
{
    return host->address.length != 0;
}

/*
 * Reads a name, in any case and script, or an address: IPv6 with or without brackets, IPv4 in
 * every spelling that inet_aton knows.
 */
MUST_USE bool host_parse(struct span text, struct host *host, struct error *err);

/* A loopback address, or localhost or a name under it (RFC 6761). */
bool host_is_loopback(const struct host *host);

struct host host_from_address(const struct ip *address);

/* What follows the last '@', so that one which is not encoded in a password does no harm. */
struct span host_without_login(struct span authority);

/* Splits HOST[:PORT] without judging the parts. port->data is NULL if there is no colon. */
void host_split_port(struct span text, struct span *host, struct span *port);

MUST_USE bool port_parse(struct span text, uint16_t *port, struct error *err);

/* Reads HOST[:PORT]. With a `default_port` of 0, the port is required. */
MUST_USE bool endpoint_parse(struct span text, uint16_t default_port, struct endpoint *endpoint,
                             struct error *err);

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b);

/* Writes what a rule for exactly this endpoint looks like; port 0 is left out. Returns `out`. */
char *endpoint_format(const struct endpoint *endpoint, char out[ENDPOINT_TEXT_SIZE]);
