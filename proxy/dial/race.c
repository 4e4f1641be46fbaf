#include "proxy/dial/race.h"

#include "base/fd.h"
#include "proxy/io/platform.h"

#include <errno.h>

enum {
    STAGGER_MS = 150
};

void race_start(struct race *race, uv_loop_t *loop, const struct answer *answer, uint16_t port,
                struct waker waker)
{
    *race = (struct race){.loop = loop, .waker = waker, .port = port};

    /* Alternate the families, keeping the system's order within each. */
    size_t next[2] = {0, 0};
    for (size_t turn = 0; race->count < answer->count; turn ^= 1) {
        size_t *at = &next[turn];
        while (*at < answer->count &&
               (answer->addresses[*at].length == answer->addresses[0].length) == turn)
            ++*at;
        if (*at < answer->count)
            race->addresses[race->count++] = answer->addresses[(*at)++];
    }
}

/* Having no route for one family says less than whatever happened with the other. */
static void note_failure(struct race *race, int error)
{
    if (!race->error || (error != ENETUNREACH && error != EAFNOSUPPORT && error != EADDRNOTAVAIL))
        race->error = error;
}

static struct stream *begin_attempt(struct race *race, const struct ip *address)
{
    union socket_address to;
    socklen_t length = ip_to_socket_address(address, race->port, &to);
    const struct client_network *network = race->network;
    AUTO_CLOSE int fd = -1;
    errno = ENETDOWN;
    if (!network)
        fd = platform_tcp_socket(to.any.sa_family);
    else if (network->open_socket)
        fd = network->open_socket(network->context, to.any.sa_family);
    struct stream *stream = NULL;
    if (fd >= 0 && (connect(fd, &to.any, length) == 0 || errno == EINPROGRESS))
        stream = stream_open(race->loop, fd_take(&fd), race->waker);
    if (!stream) {
        note_failure(race, errno);
        return NULL;
    }
    /* So that a tunnel to a machine that has vanished ends some day. */
    setsockopt(stream->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    stream->ready = 0;
    return stream;
}

static enum io check_attempt(struct race *race, struct stream **attempt)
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
    note_failure(race, error);
    stream_close(attempt);
    return IO_WRITE_ERROR;
}

enum io race_step(struct race *race, struct stream **winner, struct ip *address)
{
    bool waiting = false;
    bool next_is_due = !race->started || race->stagger.expired;
    for (size_t i = 0; i < race->count; i++) {
        if (i == race->started) {
            if (!next_is_due && waiting)
                break;
            race->attempts[race->started++] = begin_attempt(race, &race->addresses[i]);
            next_is_due = !race->attempts[i];
            if (race->started < race->count)
                timer_start(&race->stagger, race->loop, STAGGER_MS, race->waker);
        }
        if (!race->attempts[i])
            continue;
        enum io result = check_attempt(race, &race->attempts[i]);
        if (result == IO_DONE) {
            *winner = race->attempts[i];
            *address = race->addresses[i];
            race->attempts[i] = NULL;
            return IO_DONE;
        }
        waiting |= result == IO_WAIT;
        next_is_due |= result == IO_WRITE_ERROR;
    }
    return waiting ? IO_WAIT : IO_WRITE_ERROR;
}

void race_clear(struct race *race)
{
    for (size_t i = 0; i < race->started; i++)
        stream_close(&race->attempts[i]);
    timer_stop(&race->stagger);
}
