/*
 * relay PORT ADDRESS [connect]: the floor for a proxy with one thread. It joins each client of
 * 127.0.0.1:PORT to port 80 of ADDRESS with the fewest system calls, and judges, parses and logs
 * nothing. With `connect`, it takes a client's first bytes for a CONNECT request and answers it.
 * It relies on well-behaved ends: the first to close ends both, and a full one blocks it.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 16384,
    PIPE_BYTES = 512 * 1024,
    SHORT_BYTES = 4096,
};

static struct end {
    int peer; /* 0 until the origin is dialled */
    bool is_bulk;
} ends[MOST_DESCRIPTORS];
static struct sockaddr_in origin = {.sin_family = AF_INET};
static int events, through[2];

static int watch(int fd)
{
    struct epoll_event event = {EPOLLIN, {.fd = fd}};
    if (fd < 0 || fd >= MOST_DESCRIPTORS || epoll_ctl(events, EPOLL_CTL_ADD, fd, &event) < 0)
        err(1, "cannot watch a socket");
    ends[fd] = (struct end){0};
    return fd;
}

static void dial(int client)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, (struct sockaddr *)&origin, sizeof origin) < 0 && errno != EINPROGRESS)
        err(1, "connect");
    ends[watch(fd)].peer = client;
    ends[client].peer = fd;
}

/* From `bytes`, or without them from the pipe. */
static void send_all(int to, const char *bytes, ssize_t length)
{
    for (ssize_t done = 0; done < length;) {
        size_t left = (size_t)(length - done);
        ssize_t sent = bytes ? send(to, bytes + done, left, 0)
                             : splice(through[0], NULL, to, NULL, left, SPLICE_F_NONBLOCK);
        if (sent >= 0)
            done += sent;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = to, .events = POLLOUT}, 1, -1);
        else
            err(1, "send");
    }
}

static void pass_on(int fd)
{
    static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    char bytes[SHORT_BYTES];
    struct end *end = &ends[fd];
    ssize_t length = end->is_bulk
                         ? splice(fd, NULL, through[1], NULL, PIPE_BYTES, SPLICE_F_NONBLOCK)
                         : recv(fd, bytes, sizeof bytes, 0);
    if (length > 0 && !end->peer) {
        dial(fd);
        send_all(fd, established, sizeof established - 1);
    } else if (length > 0) {
        send_all(end->peer, end->is_bulk ? NULL : bytes, length);
        end->is_bulk |= length == SHORT_BYTES;
    } else if (length == 0 || (errno != EAGAIN && errno != EBADF)) {
        close(fd);
        if (end->peer)
            close(end->peer);
    }
}

static int listen_on(const char *port)
{
    struct sockaddr_in own = {.sin_family = AF_INET,
                              .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&own, sizeof own) < 0 || listen(fd, SOMAXCONN) < 0)
        err(1, "cannot listen");
    return fd;
}

int main(int argc, char **argv)
{
    if (argc < 3 || inet_pton(AF_INET, argv[2], &origin.sin_addr) != 1)
        errx(2, "usage: relay PORT ADDRESS [connect]");
    origin.sin_port = htons(80);
    signal(SIGPIPE, SIG_IGN);
    if ((events = epoll_create1(0)) < 0 || pipe(through) < 0)
        err(1, "cannot start");
    fcntl(through[1], F_SETPIPE_SZ, PIPE_BYTES);
    int listener = watch(listen_on(argv[1]));
    for (;;) {
        struct epoll_event ready[64];
        int count = epoll_wait(events, ready, 64, -1);
        for (int i = 0; i < count; i++) {
            if (ready[i].data.fd != listener) {
                pass_on(ready[i].data.fd);
                continue;
            }
            for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
                watch(fd);
                if (argc == 3)
                    dial(fd);
            }
        }
    }
}
