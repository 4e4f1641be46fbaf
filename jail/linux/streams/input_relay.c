#include "jail/linux/streams/input_relay.h"

#include "base/fd.h"
#include "jail/linux/init/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE = 64 * 1024,
    FEW_BYTES = 1024,
    PAUSE_US = 100,
    SHORTEST_WAIT_MS = 8,
    LONGEST_WAIT_MS = 1024,
};

/*
 * Two jails on one pipe would both copy the same bytes, so they take turns. They signal that by
 * read locks on these offsets of the pipe; a write lock would need its other end.
 */
enum flag {
    FLAG_COPYING,
    FLAG_WAITING,
};

struct input {
    int outer, inner, stop;
    int nothing; /* /dev/null */
    int reads;   /* a signalfd that tells of each read of the workload */
    int copied;  /* bytes in `inner` that count as unread */
    int wait_ms, error;
    bool is_pipe, has_messages, has_ended;
};

static void set_flag(const struct input *input, enum flag flag, short type)
{
    fcntl(input->outer, F_SETLK, &(struct flock){.l_type = type, .l_start = flag, .l_len = 1});
}

static bool another_jail_is(const struct input *input, enum flag flag)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = flag, .l_len = 1};
    return input->is_pipe && fcntl(input->outer, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static void end(struct input *input, int error)
{
    input->has_ended = true;
    input->error = error == EPIPE || error == EBADF ? 0 : error;
}

/* Whether `fd` has become readable. Notices the end of the jail or of its pipe. */
static bool await(struct input *input, int fd, int ms)
{
    struct pollfd watched[] = {
        {.fd = fd, .events = POLLIN}, {.fd = input->stop, .events = POLLIN}, {.fd = input->inner}};
    if (poll(watched, COUNT_OF(watched), ms) < 0 && errno != EINTR)
        end(input, errno);
    input->has_ended |= watched[1].revents || watched[2].revents;
    return watched[0].revents;
}

static void take_turn(struct input *input)
{
    while (input->is_pipe && !input->has_ended) {
        set_flag(input, FLAG_COPYING, F_RDLCK);
        if (!another_jail_is(input, FLAG_COPYING))
            return;
        set_flag(input, FLAG_COPYING, F_UNLCK);
        set_flag(input, FLAG_WAITING, F_RDLCK);
        await(input, -1, 1 + gettid() % SHORTEST_WAIT_MS); /* so that two do not keep colliding */
        set_flag(input, FLAG_WAITING, F_UNLCK);
    }
}

/* A read drops what it leaves of a message, so each must go into the empty pipe whole. */
static ssize_t copy_message(const struct input *input)
{
    char message[PIECE];
    ssize_t length = recv(input->outer, message, sizeof message, MSG_TRUNC);
    if (length > PIECE || length > fcntl(input->inner, F_GETPIPE_SZ)) {
        errno = EMSGSIZE;
        return -1;
    }
    return length > 0 ? write(input->inner, message, (size_t)length) : length;
}

static ssize_t copy_bytes(const struct input *input)
{
    char piece[PIPE_BUF];
    ssize_t length = read(input->outer, piece, sizeof piece);
    return length > 0 ? write(input->inner, piece, (size_t)length) : length;
}

/* What is not a pipe has to be read, and is put back if it can be. */
static void copy_piece(struct input *input)
{
    ssize_t length = input->is_pipe ? tee(input->outer, input->inner, PIECE, SPLICE_F_NONBLOCK)
                     : input->has_messages ? copy_message(input)
                                           : copy_bytes(input);
    if (length == 0 || (length < 0 && errno != EAGAIN))
        end(input, length ? errno : 0);
    input->copied = (int)LARGER(length, 0);
}

/* read() could block, and vmsplice() would write to a pipe that is also open for writing. */
static void take_what_was_read(struct input *input, int unread)
{
    if (unread >= input->copied)
        return;
    if (input->is_pipe)
        splice(input->outer, NULL, input->nothing, NULL, (size_t)(input->copied - unread),
               SPLICE_F_NONBLOCK);
    input->copied = unread;
    input->wait_ms = SHORTEST_WAIT_MS;
}

/* Empties the workload's pipe, so that the other jail can have those bytes. */
static void give_way(struct input *input)
{
    char path[32];
    char piece[PIECE];
    text_format(path, sizeof path, "/proc/self/fd/%d", input->inner);
    AUTO_CLOSE int other_end = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t length = other_end < 0 ? -1 : read(other_end, piece, sizeof piece);
    if (length <= 0)
        return;
    take_what_was_read(input, (int)length);
    input->copied = 0;
    set_flag(input, FLAG_COPYING, F_UNLCK);
    await(input, -1, input->wait_ms);
}

/* Before Linux 5.14, most reads send no signal; the time limit covers that too. */
static void await_reading(struct input *input, int wait_ms)
{
    bool has_read = await(input, input->reads, wait_ms);
    int unread = input->copied;
    if (has_read)
        (void)!read(input->reads, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo));
    else
        input->wait_ms = SMALLER(2 * input->wait_ms, LONGEST_WAIT_MS);
    ioctl(input->inner, FIONREAD, &unread);
    bool reads_bytewise = input->copied - unread < FEW_BYTES && unread > PIPE_BUF;
    take_what_was_read(input, unread);
    if (reads_bytewise) /* as a shell does; being woken for each byte would slow it down */
        usleep(PAUSE_US);
    if (!has_read && input->copied && another_jail_is(input, FLAG_WAITING))
        give_way(input);
}

static void relay_piece(struct input *input)
{
    take_turn(input);
    if (!input->has_ended)
        copy_piece(input);
    for (int ms = SHORTEST_WAIT_MS; input->copied && !input->has_ended; ms = input->wait_ms)
        await_reading(input, ms);
    if (input->is_pipe)
        set_flag(input, FLAG_COPYING, F_UNLCK);
    else if (input->copied)
        lseek(input->outer, -input->copied, SEEK_CUR);
}

int input_relay(int outer, int inner, int stop)
{
    struct stat status;
    AUTO_CLOSE int reads = signals_open((const int[]){SIGIO}, 1, SFD_NONBLOCK);
    AUTO_CLOSE int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (reads < 0 || nothing < 0 || fstat(outer, &status) < 0 ||
        fcntl(inner, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) < 0 ||
        fcntl(inner, F_SETFL, O_NONBLOCK | O_ASYNC) < 0)
        return errno;
    int type = SOCK_STREAM;
    getsockopt(outer, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    struct input input = {outer,
                          inner,
                          stop,
                          nothing,
                          reads,
                          .wait_ms = SHORTEST_WAIT_MS,
                          .is_pipe = S_ISFIFO(status.st_mode),
                          .has_messages = type != SOCK_STREAM};
    while (!input.has_ended)
        if (await(&input, outer, -1) && !input.has_ended)
            relay_piece(&input);
    return input.error;
}
