#include "supervisor/linux/pump.h"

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

bool pump_prepare(struct pump *pump, int outer, int *jail_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    bool is_input = outer == STDIN_FILENO;
    pump->outer = outer;
    pump->inner = ends[is_input];
    *jail_end = ends[!is_input];
    return !is_input || (fcntl(pump->inner, F_SETPIPE_SZ, INPUT_PIECE) >= 0 &&
                         fcntl(pump->inner, F_SETFL, O_NONBLOCK) == 0 &&
                         (pump->stop = eventfd(0, EFD_CLOEXEC)) >= 0);
}

/* False if the workload has closed its end, or the jail has ended. */
static bool await_for_input(const struct pump *pump, short outer_events, short inner_events)
{
    struct pollfd watched[] = {
        {.fd = pump->stop, .events = POLLIN},
        {.fd = pump->inner, .events = inner_events},
        {.fd = outer_events ? pump->outer : -1, .events = outer_events},
    };
    while (poll(watched, COUNT_OF(watched), -1) < 0)
        if (errno != EINTR)
            return false;
    return !watched[0].revents && !(watched[1].revents & POLLERR);
}

/* A pipe's bytes are copied without taking them; anything else is read and maybe put back. */
static ssize_t lend_piece(const struct pump *pump, bool *taken)
{
    ssize_t length = tee(pump->outer, pump->inner, INPUT_PIECE, SPLICE_F_NONBLOCK);
    *taken = length < 0 && errno == EINVAL;
    if (!*taken)
        return length;
    char piece[INPUT_PIECE];
    length = read(pump->outer, piece, sizeof piece);
    return length <= 0 ? length : write(pump->inner, piece, (size_t)length);
}

static void settle_piece(const struct pump *pump, int length, bool taken)
{
    int unread = 0;
    ioctl(pump->inner, FIONREAD, &unread);
    unread = SMALLER(unread, length);
    char piece[INPUT_PIECE];
    if (taken)
        lseek(pump->outer, -unread, SEEK_CUR);
    else if (length > unread)
        vmsplice(pump->outer, &(struct iovec){piece, (size_t)(length - unread)}, 1,
                 SPLICE_F_NONBLOCK);
}

static void pump_input(struct pump *pump)
{
    for (bool wanted = true; wanted && await_for_input(pump, POLLIN, 0);) {
        bool taken;
        ssize_t length = lend_piece(pump, &taken);
        if (length == 0 || (length < 0 && errno != EAGAIN)) {
            pump->error = length == 0 || errno == EPIPE || errno == EBADF ? 0 : errno;
            return;
        }
        wanted = await_for_input(pump, 0, POLLOUT);
        if (length > 0)
            settle_piece(pump, (int)length, taken);
    }
}

/* Ends when the reader outside has gone too; the workload then gets SIGPIPE, as it would have. */
static void pump_output(struct pump *pump)
{
    char piece[OUTPUT_PIECE];
    for (;;) {
        ssize_t length = read(pump->inner, piece, sizeof piece);
        if (length == 0)
            return;
        if (length < 0 || !fd_write_all(pump->outer, piece, (size_t)length)) {
            pump->error = errno == EPIPE ? 0 : errno;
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

static void *run_pump(void *argument)
{
    struct pump *pump = argument;
    (pump->outer == STDIN_FILENO ? pump_input : pump_output)(pump);
    fd_close(&pump->inner);
    if (pump->outer == STDOUT_FILENO)
        release_stdout();
    return NULL;
}

bool pump_start(struct pump *pump)
{
    pump->running = thread_start(&pump->thread, run_pump, pump);
    return pump->running;
}

void pump_close(struct pump *pump)
{
    fd_close(&pump->inner);
    fd_close(&pump->stop);
}

int pump_finish(struct pump *pump)
{
    if (pump->stop >= 0)
        eventfd_write(pump->stop, 1);
    if (pump->running)
        pthread_join(pump->thread, NULL);
    pump_close(pump);
    return pump->error;
}
