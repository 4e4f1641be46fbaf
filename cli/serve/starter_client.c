#include "cli/serve/starter_client.h"

#include "base/fd.h"
#include "jail/builtins/call_starter.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

enum {
    PATIENCE_MS = 10000 /* a command can stop the workload */
};

/* In a file, since a socket could fill and block. */
static int write_order(const struct call_order *order, struct error *err)
{
    AUTO_CODEC struct codec message = {0};
    call_starter_transfer(&message, &(struct starter_order){order->command, order->set,
                                                            order->unset, order->directory,
                                                            order->timeout_ms, order->has_terminal,
                                                            order->rows, order->columns});
    struct span bytes = buffer_span(&message.bytes);
    if (message.failed || bytes.length > CALL_MOST_REQUEST_BYTES) {
        error_set(err, "the command and its variables take more than %d MiB",
                  CALL_MOST_REQUEST_BYTES >> 20);
        return -1;
    }
    FILE *file = tmpfile();
    AUTO_CLOSE int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (file)
        fclose(file);
    if (fd >= 0 && fd_write_all(fd, bytes.data, bytes.length) && lseek(fd, 0, SEEK_SET) == 0)
        return fd_take(&fd);
    error_set_errno(err, "cannot hand the command to the jail");
    return -1;
}

static bool becomes_ready(int fd, short event)
{
    return poll(&(struct pollfd){.fd = fd, .events = event}, 1, PATIENCE_MS) > 0;
}

/* It waits for the answer, because macOS may discard a socket that is open only in a message. */
static bool hand_over(int workload, const int fds[STARTER_DESCRIPTORS])
{
    for (int index = 0; index < STARTER_DESCRIPTORS; index++)
        if (!becomes_ready(workload, POLLOUT) ||
            !fd_send_packet(workload, &(char){(char)index}, 1, fds[index]))
            return false;
    return becomes_ready(workload, POLLIN) && fd_read_exactly(workload, &(char){0}, 1);
}

bool starter_client_call(struct call *call, int workload, const struct call_order *order,
                         struct error *err)
{
    int ends[2];
    *call = CALL_NONE;
    call->began_ms = time_monotonic_ms();
    AUTO_CLOSE int file = write_order(order, err);
    if (file < 0)
        return false;
    if (!system_socket_pair(SOCK_STREAM, ends))
        return fail_errno(err, "cannot hand the command to the jail");
    call->socket = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    return hand_over(workload, (const int[]){order->streams[0], order->streams[1],
                                             order->streams[2], file, far_end}) ||
           fail(err, "the process that starts commands in the jail does not answer");
}
