#include "proxy/dial/attempts.h"

#include "base/fd.h"
#include "proxy/io/platform.h"

#include <errno.h>

enum {
    ATTEMPT_DELAY_MS = 150
};

void attempts_start(struct attempts *attempts, uv_loop_t *loop, const struct answer *answer,
                    uint16_t port, struct waker waker)
{
    *attempts = (struct attempts){.loop = loop, .waker = waker, .port = port};

    /* Alternate the families, keeping the system's order within each. */
    size_t next[2] = {0, 0};
    for (size_t turn = 0; attempts->count < answer->count; turn ^= 1) {
        size_t *at = &next[turn];
        while (*at < answer->count &&
               (answer->addresses[*at].length == answer->addresses[0].length) == turn)
            ++*at;
        if (*at < answer->count)
            attempts->addresses[attempts->count++] = answer->addresses[(*at)++];
    }
}

/* "No route" is normal on a host without IPv6, so any other error is the one to report. */
static void note_failure(struct attempts *attempts, int error)
{
    if (!attempts->error ||
        (error != ENETUNREACH && error != EAFNOSUPPORT && error != EADDRNOTAVAIL))
        attempts->error = error;
}

static struct stream *begin_attempt(struct attempts *attempts, const struct ip *address)
{
    union socket_address to;
    socklen_t length = ip_to_socket_address(address, attempts->port, &to);
    const struct client_network *network = attempts->network;
    AUTO_CLOSE int fd = -1;
    errno = ENETDOWN;
    if (!network)
        fd = platform_tcp_socket(to.any.sa_family);
    else if (network->open_socket)
        fd = network->open_socket(network->context, to.any.sa_family);
    if (fd >= 0 && attempts->writes_first)
        platform_expect_first_write(fd);
    struct stream *stream = NULL;
    if (fd >= 0 && (connect(fd, &to.any, length) == 0 || errno == EINPROGRESS))
        stream = stream_open_connecting(attempts->loop, fd_take(&fd), attempts->waker);
    if (!stream) {
        note_failure(attempts, errno);
        return NULL;
    }
    /* Keep-alive ends a tunnel whose peer has vanished without closing it. */
    setsockopt(stream->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return stream;
}

static enum io check_attempt(struct attempts *attempts, struct stream **attempt)
{
    if (stream_may_write(*attempt) == IO_WAIT) {
        stream_watch(*attempt);
        return IO_WAIT;
    }
    int error = 0;
    if (getsockopt((*attempt)->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) < 0)
        error = errno;
    if (!error)
        return IO_DONE;
    /* These two mean that it did connect, and the peer has closed since: keep what it sent. */
    if (error == ECONNRESET || error == EPIPE) {
        (*attempt)->write_error = error;
        return IO_DONE;
    }
    note_failure(attempts, error);
    stream_close(attempt);
    return IO_WRITE_ERROR;
}

enum io attempts_step(struct attempts *attempts, struct stream **connected, struct ip *address)
{
    bool waiting = false;
    bool next_is_due = !attempts->started || attempts->next_attempt.expired;
    for (size_t i = 0; i < attempts->count; i++) {
        if (i == attempts->started) {
            if (!next_is_due && waiting)
                break;
            attempts->streams[attempts->started++] =
                begin_attempt(attempts, &attempts->addresses[i]);
            next_is_due = !attempts->streams[i];
            if (attempts->started < attempts->count)
                timer_start(&attempts->next_attempt, attempts->loop, ATTEMPT_DELAY_MS,
                            attempts->waker);
        }
        if (!attempts->streams[i])
            continue;
        enum io result = check_attempt(attempts, &attempts->streams[i]);
        if (result == IO_DONE) {
            *connected = attempts->streams[i];
            *address = attempts->addresses[i];
            attempts->streams[i] = NULL;
            return IO_DONE;
        }
        waiting |= result == IO_WAIT;
        next_is_due |= result == IO_WRITE_ERROR;
    }
    return waiting ? IO_WAIT : IO_WRITE_ERROR;
}

void attempts_clear(struct attempts *attempts)
{
    for (size_t i = 0; i < attempts->started; i++)
        stream_close(&attempts->streams[i]);
    timer_stop(&attempts->next_attempt);
}
