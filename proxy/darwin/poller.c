/* With libuv alone, so each socket has a poller of its own. */
#include "proxy/io/poller.h"

#include "proxy/io/timer.h"

#include <errno.h>

struct poller {
    uv_poll_t poll; /* first, so that closing it frees the poller */
};

bool poller_open(struct polled *polled, uv_loop_t *loop, int likely_events)
{
    (void)likely_events;
    struct poller *poller = malloc(sizeof *poller);
    int result = poller ? uv_poll_init_socket(loop, &poller->poll, polled->fd) : UV_ENOMEM;
    if (result < 0) {
        free(poller);
        errno = -result;
        return false;
    }
    poller->poll.data = polled;
    polled->poller = poller;
    return true;
}

static void on_event(uv_poll_t *poll, int status, int events)
{
    struct polled *polled = poll->data;
    if (status < 0) { /* libuv has stopped watching */
        polled->awaited = 0;
        events = UV_READABLE | UV_WRITABLE;
    }
    polled->on_ready(polled, events);
}

void poller_await(struct polled *polled, int events)
{
    if (events != polled->awaited)
        uv_poll_start(&polled->poller->poll, events, on_event);
    polled->awaited = (uint8_t)events;
}

void poller_close(struct polled *polled)
{
    uv_close((uv_handle_t *)&polled->poller->poll, handle_free);
}
