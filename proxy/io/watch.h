/* Wakes its owner for as long as a descriptor is readable or has hung up. */
#pragma once

#include "proxy/io/timer.h"

struct watch;

/* Makes `fd` non-blocking, but does not own it. NULL with errno set on failure. */
MUST_USE struct watch *watch_start(uv_loop_t *loop, int fd, struct waker waker);

/* Stops *watch unless it is NULL, and sets it to NULL. Call before closing the descriptor. */
void watch_stop(struct watch **watch);
