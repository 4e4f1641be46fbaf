/*
 * How an inner jail is asked for. One packet on HANDLE_INNER_STARTS brings its channel, and a bool:
 * whether it may make a folder below the top of a writable tree a mount. The channel then brings a
 * message with this and a struct narrowed, and with the caller's socket.
 */
#pragma once

#include "jail/ports.h"

struct inner_order {
    unsigned number; /* of the call, or 0 for a delegated run */
    bool delegates;
    struct ports host_ports;
};
