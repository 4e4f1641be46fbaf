/*
 * Catches the connections of programs that ignore proxy variables. Every address is routed to the
 * jail's loopback device, and one nftables rule hands TCP for foreign addresses to a transparent
 * listener, where getsockname tells what was asked for. Failure leaves errno set.
 */
#pragma once

#include "base/ip.h"

enum ip_version {
    IP_VERSION_4,
    IP_VERSION_6,
    IP_VERSIONS,
};

/* Raises the device, gives it an address of this version, and routes everything to it. */
MUST_USE bool capture_route(enum ip_version version);

/* Diverts foreign TCP to `port` on loopback, and makes all other foreign traffic fail at once. */
MUST_USE bool capture_divert(uint16_t port);
