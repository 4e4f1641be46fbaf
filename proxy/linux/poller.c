/*
 * Events are level-triggered. One that is no longer awaited stays registered until it occurs, since
 * a stream mostly awaits it again before that.
 */
#include "proxy/io/poller.h"

#include "base/fd.h"
#include "proxy/io/timer.h"

#include <errno.h>
#include <sys/epoll.h>

enum {
    EVENTS_PER_TURN = 128
};

struct poller {
    uv_poll_t poll; /* first, so that closing it frees the poller */
    int fd;
    size_t member_count;
    struct epoll_event *due; /* what this turn has yet to report */
    size_t due_count;
};

/*
 * A hang-up is reported whatever is registered, so a member that awaits nothing is left to report
 * it once. It stays in the set, since only joining it can fail for want of memory.
 */
static bool register_events(struct polled *polled, int operation, int events)
{
    struct epoll_event event = {(events & UV_READABLE ? EPOLLIN : 0U) |
                                    (events & UV_WRITABLE ? EPOLLOUT : 0U) |
                                    (events ? 0U : EPOLLONESHOT),
                                {.ptr = polled}};
    polled->registered = (uint8_t)events;
    return epoll_ctl(polled->poller->fd, operation, polled->fd, &event) == 0;
}

static void register_awaited(struct polled *polled)
{
    /* The member would wait for ever. libuv does the same. */
    if (!register_events(polled, EPOLL_CTL_MOD, polled->awaited))
        abort();
}

static void report(struct polled *polled, uint32_t happened)
{
    int ready = (happened & EPOLLIN ? UV_READABLE : 0) | (happened & EPOLLOUT ? UV_WRITABLE : 0);
    if (happened & (EPOLLERR | EPOLLHUP))
        ready = polled->registered;
    if (!(ready &= polled->awaited)) {
        if (polled->registered != polled->awaited)
            register_awaited(polled);
        return;
    }
    if (happened & EPOLLERR) {
        polled->awaited = 0;
        ready = UV_READABLE | UV_WRITABLE;
    }
    polled->on_ready(polled, ready);
}

static void on_events(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct poller *poller = (struct poller *)poll;
    struct epoll_event due[EVENTS_PER_TURN];
    int count = epoll_wait(poller->fd, due, EVENTS_PER_TURN, 0);
    poller->due = due;
    poller->due_count = (size_t)LARGER(count, 0);
    while (poller->due_count) {
        struct epoll_event next = *poller->due++;
        poller->due_count--;
        if (next.data.ptr)
            report(next.data.ptr, next.events);
    }
    poller->due = NULL;
}

static struct poller *poller_new(uv_loop_t *loop)
{
    AUTO_CLOSE int fd = epoll_create1(EPOLL_CLOEXEC);
    struct poller *poller = fd < 0 ? NULL : calloc(1, sizeof *poller);
    int result = poller ? uv_poll_init(loop, &poller->poll, fd) : -errno;
    if (!poller || result < 0) {
        free(poller);
        errno = -result;
        return NULL;
    }
    poller->fd = fd_take(&fd);
    uv_poll_start(&poller->poll, UV_READABLE, on_events);
    return poller;
}

static void close_if_empty(struct poller *poller)
{
    if (poller->member_count)
        return;
    int saved = errno;
    poller->poll.loop->data = NULL;
    uv_close((uv_handle_t *)&poller->poll, handle_free);
    fd_close(&poller->fd);
    errno = saved;
}

bool poller_open(struct polled *polled, uv_loop_t *loop, int likely_events)
{
    if (!loop->data && !(loop->data = poller_new(loop)))
        return false;
    polled->poller = loop->data;
    bool has_joined = register_events(polled, EPOLL_CTL_ADD, likely_events);
    polled->poller->member_count += has_joined;
    close_if_empty(polled->poller);
    return has_joined;
}

void poller_await(struct polled *polled, int events)
{
    polled->awaited = (uint8_t)events;
    /* Room to write is nearly always there, so that event would occur at once. */
    if (events & ~polled->registered || polled->registered & ~events & UV_WRITABLE)
        register_awaited(polled);
}

/* Closing the descriptor would not be enough while another process has a copy. */
void poller_close(struct polled *polled)
{
    struct poller *poller = polled->poller;
    epoll_ctl(poller->fd, EPOLL_CTL_DEL, polled->fd, NULL);
    for (size_t i = 0; i < poller->due_count; i++)
        if (poller->due[i].data.ptr == polled)
            poller->due[i].data.ptr = NULL;
    poller->member_count--;
    close_if_empty(poller);
}
