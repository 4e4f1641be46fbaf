/* Listening sockets on the host. */
#pragma once

#include "conf/host.h"

/* Returns the socket, or -1. A port of 0 is replaced by the one that the kernel chose. */
MUST_USE int host_listen(struct endpoint *address, struct error *err);
