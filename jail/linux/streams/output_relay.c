#include "jail/linux/streams/output_relay.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE = 64 * 1024,
    BULK = 32 * 1024,
};

/* Like the calls that they make, these return 0 at the end and -1 on failure. */
static ssize_t copy(int from, int to, size_t length)
{
    char piece[PIECE];
    ssize_t got = read(from, piece, SMALLER(length, sizeof piece));
    return got <= 0 || fd_write_all(to, piece, (size_t)got) ? got : -1;
}

/*
 * A pipe keeps each small write within one of its pages, so whole pages are passed on. A page that
 * is spliced takes a place of its own, however little it holds, and a reader that comes late would
 * find the pipe full too soon. So only bulk is spliced. The rest is written, which fills pages up,
 * after a pipe with room for one page has cut it to size.
 */
static ssize_t pass_pages(int inner, int outer, const int one_page[2])
{
    int waiting = 0;
    ioctl(inner, FIONREAD, &waiting);
    if (waiting <= PIPE_BUF)
        return copy(inner, outer, (size_t)LARGER(waiting, 1));
    if (waiting < BULK)
        return splice(inner, NULL, one_page[1], NULL, INT_MAX, 0) < 0
                   ? -1
                   : copy(one_page[0], outer, PIECE);
    poll(&(struct pollfd){.fd = outer, .events = POLLOUT}, 1, -1);
    return splice(inner, NULL, outer, NULL, INT_MAX, 0);
}

static int relay(int inner, int outer, const int *one_page)
{
    for (;;) {
        struct pollfd watched[] = {{.fd = inner, .events = POLLIN}, {.fd = outer}};
        if (poll(watched, COUNT_OF(watched), -1) < 0 && errno != EINTR)
            return errno;
        if (!watched[0].revents && watched[1].revents)
            return 0;
        if (!watched[0].revents)
            continue;
        ssize_t length = one_page ? pass_pages(inner, outer, one_page) : copy(inner, outer, PIECE);
        if (length == 0 || (length < 0 && errno != EAGAIN))
            return length == 0 || errno == EPIPE ? 0 : errno;
    }
}

int output_relay(int inner, int outer)
{
    struct stat status;
    int one_page[2];
    if (fstat(outer, &status) < 0 || !S_ISFIFO(status.st_mode))
        return relay(inner, outer, NULL);
    if (pipe2(one_page, O_CLOEXEC) < 0)
        return errno;
    int error =
        fcntl(one_page[0], F_SETPIPE_SZ, PIPE_BUF) < 0 ? errno : relay(inner, outer, one_page);
    fd_close(&one_page[0]);
    fd_close(&one_page[1]);
    return error;
}
