#include "proxy/io/timer.h"

void handle_free(uv_handle_t *handle)
{
    free(handle);
}

static void on_expiry(uv_timer_t *handle)
{
    struct timer *timer = handle->data;
    timer->expired = true;
    timer->waker.wake(timer->waker.owner);
}

void timer_start(struct timer *timer, uv_loop_t *loop, uint64_t milliseconds, struct waker waker)
{
    if (!timer->handle && (timer->handle = malloc(sizeof *timer->handle)))
        uv_timer_init(loop, timer->handle);
    timer->waker = waker;
    timer->expired = !timer->handle;
    if (timer->handle) {
        timer->handle->data = timer;
        uv_timer_start(timer->handle, on_expiry, milliseconds, 0);
    }
}

void timer_stop(struct timer *timer)
{
    if (timer->handle)
        uv_close((uv_handle_t *)timer->handle, handle_free);
    *timer = (struct timer){0};
}
