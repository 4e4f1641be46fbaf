#include "jail/linux/stream_relay.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    /* A pipe of one page has one slot, so "writable" means "the workload has read it all". */
    INPUT_PIECE = 4096,
    OUTPUT_PIECE = 64 * 1024,
};

bool stream_relay_prepare(struct stream_relay *relay, int outer, int *jail_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    bool is_input = outer == STDIN_FILENO;
    relay->outer = outer;
    relay->inner = ends[is_input];
    *jail_end = ends[!is_input];
    return !is_input || (fcntl(relay->inner, F_SETPIPE_SZ, INPUT_PIECE) >= 0 &&
                         fcntl(relay->inner, F_SETFL, O_NONBLOCK) == 0 &&
                         (relay->stop = eventfd(0, EFD_CLOEXEC)) >= 0);
}

/* False if the workload has closed its end, or the jail has ended. */
static bool await_for_input(const struct stream_relay *relay, short outer_events,
                            short inner_events)
{
    struct pollfd watched[] = {
        {.fd = relay->stop, .events = POLLIN},
        {.fd = relay->inner, .events = inner_events},
        {.fd = outer_events ? relay->outer : -1, .events = outer_events},
    };
    while (poll(watched, COUNT_OF(watched), -1) < 0)
        if (errno != EINTR)
            return false;
    return !watched[0].revents && !(watched[1].revents & POLLERR);
}

/* A pipe's bytes are copied without taking them; anything else is read and maybe put back. */
static ssize_t lend_piece(const struct stream_relay *relay, bool *taken)
{
    ssize_t length = tee(relay->outer, relay->inner, INPUT_PIECE, SPLICE_F_NONBLOCK);
    *taken = length < 0 && errno == EINVAL;
    if (!*taken)
        return length;
    char piece[INPUT_PIECE];
    length = read(relay->outer, piece, sizeof piece);
    return length <= 0 ? length : write(relay->inner, piece, (size_t)length);
}

static void settle_piece(const struct stream_relay *relay, int length, bool taken)
{
    int unread = 0;
    ioctl(relay->inner, FIONREAD, &unread);
    unread = SMALLER(unread, length);
    char piece[INPUT_PIECE];
    if (taken)
        lseek(relay->outer, -unread, SEEK_CUR);
    else if (length > unread)
        vmsplice(relay->outer, &(struct iovec){piece, (size_t)(length - unread)}, 1,
                 SPLICE_F_NONBLOCK);
}

static void relay_input(struct stream_relay *relay)
{
    for (bool wanted = true; wanted && await_for_input(relay, POLLIN, 0);) {
        bool taken;
        ssize_t length = lend_piece(relay, &taken);
        if (length == 0 || (length < 0 && errno != EAGAIN)) {
            relay->error = length == 0 || errno == EPIPE || errno == EBADF ? 0 : errno;
            return;
        }
        wanted = await_for_input(relay, 0, POLLOUT);
        if (length > 0)
            settle_piece(relay, (int)length, taken);
    }
}

/* Ends when the reader outside has gone too; the workload then gets SIGPIPE, as it would have. */
static void relay_output(struct stream_relay *relay)
{
    char piece[OUTPUT_PIECE];
    for (;;) {
        ssize_t length = read(relay->inner, piece, sizeof piece);
        if (length == 0)
            return;
        if (length < 0 || !fd_write_all(relay->outer, piece, (size_t)length)) {
            relay->error = errno == EPIPE ? 0 : errno;
            return;
        }
    }
}

/* A reader may be waiting for the end of the output while the workload runs on. */
static void release_stdout(void)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nothing >= 0)
        dup2(nothing, STDOUT_FILENO);
}

static void *run_relay(void *argument)
{
    struct stream_relay *relay = argument;
    (relay->outer == STDIN_FILENO ? relay_input : relay_output)(relay);
    fd_close(&relay->inner);
    if (relay->outer == STDOUT_FILENO)
        release_stdout();
    return NULL;
}

bool stream_relay_start(struct stream_relay *relay)
{
    relay->running = thread_start(&relay->thread, run_relay, relay);
    return relay->running;
}

void stream_relay_close(struct stream_relay *relay)
{
    fd_close(&relay->inner);
    fd_close(&relay->stop);
}

int stream_relay_finish(struct stream_relay *relay)
{
    if (relay->stop >= 0)
        eventfd_write(relay->stop, 1);
    if (relay->running)
        pthread_join(relay->thread, NULL);
    stream_relay_close(relay);
    return relay->error;
}
