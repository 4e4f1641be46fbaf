#include "jail/linux/init/socket_perform.h"

#include "base/fd.h"
#include "jail/linux/init/socket_message.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum {
    SMALL_PIECE = 32 << 10,
    STREAM_PIECE = 256 << 10,
};

struct work {
    const struct caller *caller;
    bool may_block;
    int64_t start_us;
    int flags;
    struct call_message message;
};

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* 0 to go on waiting, or a negative errno. Each interruption restarts the kernel's own timeout. */
static long reason_to_stop(const struct work *work, int timeout_error)
{
    struct timeval limit = {0};
    getsockopt(work->caller->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit});
    int64_t waited_us = now_us() - work->start_us;
    struct timeval waited = {waited_us / 1000000, waited_us % 1000000};
    if (timerisset(&limit) && timercmp(&waited, &limit, >))
        return -timeout_error;
    return work->may_block ? -caller_interruption(work->caller, !timerisset(&limit)) : -ENOBUFS;
}

static long connect_socket(const struct work *work)
{
    const struct caller *caller = work->caller;
    const struct call_address *address = &work->message.address;
    long stop = caller_is_waiting(caller) ? 0 : -EINTR;
    while (!stop && connect(caller->socket, &address->any, address->length) < 0)
        stop = errno == EINTR
                   ? reason_to_stop(work, caller->family == AF_UNIX ? EAGAIN : EINPROGRESS)
                   : -errno;
    return stop;
}

static long send_through(struct work *work, void *buffer, size_t size)
{
    struct call_message *message = &work->message;
    if (!caller_read_parts(work->caller, message->parts, message->part_count, buffer, size))
        return -errno;
    struct msghdr header = {
        .msg_name = message->address.length ? &message->address.any : NULL,
        .msg_namelen = message->address.length,
        .msg_iov = &(struct iovec){buffer, size},
        .msg_iovlen = 1,
        .msg_control = message->control,
        .msg_controllen = message->control_length,
    };
    int flags = size < message->length ? work->flags & ~(MSG_OOB | MSG_EOR) : work->flags;
    if (!caller_is_waiting(work->caller))
        return -EINTR;
    ssize_t sent = sendmsg(work->caller->socket, &header, flags | MSG_NOSIGNAL);
    return sent < 0 ? -errno : sent;
}

/* With MSG_ZEROCOPY the kernel reads the pages later, so they must not be used again. */
static long send_piece(struct work *work, size_t size)
{
    char small[SMALL_PIECE];
    if (size <= sizeof small && !(size && work->flags & MSG_ZEROCOPY))
        return send_through(work, small, size);
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED)
        return -ENOBUFS;
    long sent = send_through(work, pages, size);
    munmap(pages, size);
    return sent;
}

/* The kernel would refuse it too, but only after init had made room for a copy. */
static bool exceeds_send_buffer(int socket, size_t length)
{
    int size = 0;
    return length > STREAM_PIECE &&
           (getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, &(socklen_t){sizeof size}) < 0 ||
            length > (size_t)size);
}

static long send_message(struct work *work)
{
    struct call_message *message = &work->message;
    bool is_stream = work->caller->type == SOCK_STREAM;
    if (!is_stream && exceeds_send_buffer(work->caller->socket, message->length))
        return -EMSGSIZE;
    long total = 0;
    long stop = 0;
    while (!stop) {
        size_t size = is_stream ? SMALLER(message->length, STREAM_PIECE) : message->length;
        long sent = send_piece(work, size);
        if (sent >= 0 && (!is_stream || (size_t)sent == message->length))
            return total + sent;
        if (sent > 0) {
            total += sent;
            call_message_advance(message, (size_t)sent);
            work->flags &= ~MSG_FASTOPEN;
        }
        stop = sent >= 0 || sent == -EINTR ? reason_to_stop(work, EAGAIN) : sent;
    }
    return total ? total : stop;
}

static long check_and_perform(struct work *work)
{
    const struct socket_call *call = &work->caller->call;
    AUTO_CLOSE int file = -1;
    if (!call_address_check(work->caller, &work->message.address, &file))
        return -errno;
    if (call->notification.data.nr == SYS_connect)
        return connect_socket(work);
    long sent = send_message(work);
    if (sent == -EPIPE && work->caller->type == SOCK_STREAM && !(work->flags & MSG_NOSIGNAL) &&
        caller_is_waiting(work->caller))
        syscall(SYS_tgkill, call->process, call->thread, SIGPIPE);
    return sent;
}

/* `length` gets that of the whole message. */
static long perform_one(struct work *work, size_t index, size_t *length)
{
    bool is_read = call_message_read(work->caller, index, &work->message);
    *length = work->message.length;
    long result = is_read ? check_and_perform(work) : -errno;
    call_message_close(&work->message);
    return result;
}

/* Like sendmmsg, reports an error only if no message was sent. */
static long send_each(struct work *work, size_t count)
{
    struct mmsghdr *headers = caller_pointer(work->caller, 1);
    for (size_t i = 0; i < count; i++) {
        size_t length;
        long sent = perform_one(work, i, &length);
        if (sent >= 0 && !caller_write(work->caller, &headers[i].msg_len, (unsigned)sent))
            sent = -EFAULT;
        if (sent < 0)
            return i ? (long)i : sent;
        if ((size_t)sent < length)
            return (long)i + 1;
    }
    return (long)count;
}

long socket_perform(const struct caller *caller, bool may_block)
{
    const struct seccomp_data *call = &caller->call.notification.data;
    struct work work; /* not zeroed: the message is large, and most of it stays unused */
    work.caller = caller;
    work.may_block = may_block;
    work.start_us = now_us();
    work.flags = (int)call->args[call->nr == SYS_sendmsg ? 2 : 3];
    return call->nr == SYS_sendmmsg ? send_each(&work, SMALLER((unsigned)call->args[2], UIO_MAXIOV))
                                    : perform_one(&work, 0, &(size_t){0});
}
