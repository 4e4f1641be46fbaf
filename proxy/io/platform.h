/* The socket calls that differ between systems. */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

/* Both return a non-blocking, close-on-exec socket that sends small writes at once, or -1. */
MUST_USE int platform_tcp_socket(int family);
MUST_USE int platform_accept(int listener);

/* Whether the kernel still holds bytes that the peer has not acknowledged and yet may. */
bool platform_has_unsent(int fd);

/* A pipe for platform_splice. False where there is no such thing, and the relay then copies. */
MUST_USE bool platform_relay_pipe(int ends[2], size_t capacity);
ssize_t platform_splice(int from, int to, size_t length);
