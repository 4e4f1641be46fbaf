/*
 * Tells a stream when its socket is ready. libuv makes two or three system calls whenever what is
 * awaited changes, so Linux has an epoll set of its own, which libuv watches as one descriptor.
 * The set lives in the loop's `data` for as long as it has members.
 */
#pragma once

#include "base/compiler.h"

#include <uv.h>

/* Must not move while it is open. */
struct polled {
    struct poller *poller;
    uint8_t awaited;
    uint8_t registered; /* on Linux, which may still report what was awaited earlier */
    int fd;
    /* With what is ready of `awaited`. An error on the socket gives both events, and clears it. */
    void (*on_ready)(struct polled *polled, int events);
};

/* Set `fd` and `on_ready`, and zero the rest. Awaits nothing yet. Sets errno on failure. */
MUST_USE bool poller_open(struct polled *polled, uv_loop_t *loop, int likely_events);

/*
 * Replaces what is awaited: a set of UV_READABLE and UV_WRITABLE. It is reported in every turn of
 * the loop for as long as it is ready.
 */
void poller_await(struct polled *polled, int events);

/* Call before closing the descriptor. */
void poller_close(struct polled *polled);
