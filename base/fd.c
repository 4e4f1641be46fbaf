#include "base/fd.h"

#include "base/checked_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

bool fd_read_exactly(int fd, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t more = read(fd, (char *)bytes + done, length - done);
        if (more == 0 || (more < 0 && errno != EINTR))
            return false;
        done += more > 0 ? (size_t)more : 0;
    }
    return true;
}

size_t fd_write_most(int fd, const void *bytes, size_t length)
{
    struct span rest = {bytes, length};
    while (rest.length) {
        ssize_t written = write(fd, rest.data, rest.length);
        if (written >= 0)
            rest = span_from(rest, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return length - rest.length;
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    return fd_write_most(fd, bytes, length) == length;
}

bool file_size_is_allowed(size_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

bool fd_read_all(int fd, struct buffer *content)
{
    for (;;) {
        char chunk[16384];
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length < 0 && errno == EINTR)
            continue;
        if (length <= 0)
            return length == 0;
        errno = 0;
        buffer_add(content, chunk, (size_t)length);
        if (content->failed) {
            errno = errno == ENOMEM ? ENOMEM : EFBIG;
            return false;
        }
    }
}

bool file_read(int dir, const char *path, struct buffer *content)
{
    /* O_NONBLOCK: a FIFO in the file's place must not hang the launch. */
    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return checked_note(fd >= 0 && fd_read_all(fd, content));
}

bool file_create(int dir, const char *path, mode_t mode, struct span content)
{
    AUTO_CLOSE int fd = openat(dir, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd >= 0 && fd_write_all(fd, content.data, content.length);
}

bool file_write(int dir, const char *path, const char *text)
{
    AUTO_CLOSE int fd = openat(dir, path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

void fd_hang_up(int *socket)
{
    shutdown(*socket, SHUT_RDWR);
    fd_close(socket);
}

union passed_fd {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool fd_send_packet(int channel, const void *packet, size_t length, int fd)
{
    struct iovec part = {(void *)packet, length};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union passed_fd control = {.space = {0}};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    ssize_t sent;
    /* In a jail, sendmsg may have to wait for a check by another process; send never does. */
    do
        sent = fd < 0 ? send(channel, packet, length, MSG_NOSIGNAL)
                      : sendmsg(channel, &message, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent == (ssize_t)length;
}

bool fd_receive_packet(int channel, void *packet, size_t length, int *fd)
{
    struct iovec part = {packet, length};
    union passed_fd control = {.space = {0}};
    struct msghdr message = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t received;
    do
        received = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    while (received < 0 && errno == EINTR);

    *fd = -1;
    if (received < 0)
        return false;
    if (message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len >= CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    if (received == (ssize_t)length && !(message.msg_flags & (MSG_CTRUNC | MSG_TRUNC)))
        return true;
    fd_close(fd);
    errno = message.msg_flags & MSG_CTRUNC ? EMFILE : EPIPE;
    return false;
}
