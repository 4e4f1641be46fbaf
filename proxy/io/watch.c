#include "proxy/io/watch.h"

#include <errno.h>

struct watch {
    uv_poll_t poll; /* first, so that closing it frees the watch */
    struct waker waker;
};

static void on_event(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct watch *watch = (struct watch *)poll;
    if (status < 0) /* libuv stops at an error, which the owner's next read clears */
        uv_poll_start(poll, UV_READABLE, on_event);
    watch->waker.wake(watch->waker.owner);
}

struct watch *watch_start(uv_loop_t *loop, int fd, struct waker waker)
{
    struct watch *watch = malloc(sizeof *watch);
    int result = watch ? uv_poll_init(loop, &watch->poll, fd) : UV_ENOMEM;
    if (result < 0) {
        free(watch);
        errno = -result;
        return NULL;
    }
    watch->waker = waker;
    uv_poll_start(&watch->poll, UV_READABLE, on_event);
    return watch;
}

void watch_stop(struct watch **watch)
{
    if (*watch)
        uv_close((uv_handle_t *)&(*watch)->poll, handle_free);
    *watch = NULL;
}
