/* The socket calls that differ between systems. */
#pragma once

#include "base/ip.h"

#include <sys/types.h>

/* A non-blocking, close-on-exec socket that sends small writes at once, or -1. */
MUST_USE int platform_tcp_socket(int family);

/* The same from a listener that is such a socket. */
MUST_USE int platform_accept(int listener, union socket_address *peer);

/* Before connect: the handshake's last packet may wait, for 0.2 s at most, for the first bytes. */
void platform_expect_first_write(int fd);

/* False once the connection has been reset, or closed both ways. */
bool platform_is_connected(int fd);

/* The bytes that the kernel still holds for a peer that may yet take them. */
size_t platform_unsent(int fd);

/* A pipe for platform_splice. False where there is no such thing, and the relay then copies. */
MUST_USE bool platform_relay_pipe(int ends[2], size_t capacity);
ssize_t platform_splice(int from, int to, size_t length);
