/* The socket calls that differ between systems. */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

/* Both return a non-blocking, close-on-exec socket that sends small writes at once, or -1. */
MUST_USE int platform_tcp_socket(int family);
MUST_USE int platform_accept(int listener);

/* False once the connection has been reset, or closed both ways. */
bool platform_is_connected(int fd);

/* The bytes that the kernel still holds for a peer that may yet take them. */
size_t platform_unsent(int fd);

/* A pipe for platform_splice. False where there is no such thing, and the relay then copies. */
MUST_USE bool platform_relay_pipe(int ends[2], size_t capacity);
ssize_t platform_splice(int from, int to, size_t length);
