/* Chooses what keeps the workload from the host's Unix sockets on this machine. */
#pragma once

#include "base/error.h"

enum socket_protection {
    SOCKETS_BY_LANDLOCK,
    SOCKETS_BY_GUARD, /* init/socket_guard.h */
    SOCKETS_BY_MASKS, /* only those that the launch finds */
};

/* Whatever Landlock can do. It may fork. */
MUST_USE bool socket_guard_is_possible(struct error *lack);

/* The first call may fork. For masks, `lack` says what the guard is missing. */
enum socket_protection socket_protection(struct error *lack);
