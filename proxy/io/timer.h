/* A one-shot timer that can live inside an object which is freed at once, unlike a uv_timer_t. */
#pragma once

#include "base/compiler.h"

#include <uv.h>

/* How streams, timers and look-ups tell their owner to take another step. */
struct waker {
    void (*wake)(void *owner);
    void *owner;
};

/* A zeroed timer is stopped. */
struct timer {
    uv_timer_t *handle;
    struct waker waker;
    bool expired;
};

/* Starts or restarts it. If memory runs out it counts as expired, which ends the wait. */
void timer_start(struct timer *timer, uv_loop_t *loop, uint64_t milliseconds, struct waker waker);

void timer_stop(struct timer *timer);

/* A uv_close callback for handles that start their own allocation. */
void handle_free(uv_handle_t *handle);
