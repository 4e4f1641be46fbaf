#include "jail/linux/init/channel.h"

#include "base/fd.h"

#include <errno.h>
#include <poll.h>

enum {
    PATIENCE_MS = 8000 /* less than a caller's, who then hears that its call has failed */
};

static bool await_room(int channel)
{
    int ready = poll(&(struct pollfd){.fd = channel, .events = POLLOUT}, 1, PATIENCE_MS);
    return ready > 0 || (ready < 0 && errno == EINTR);
}

/* The event loop makes the supervisor's end non-blocking, and a burst of calls can fill it. */
bool channel_send(int channel, enum message_type type, int value, int fd)
{
    struct message message = {.type = type, .value = value};
    while (!fd_send_packet(channel, &message, sizeof message, fd))
        if (errno != EAGAIN || !await_room(channel))
            return false;
    return true;
}

void channel_send_error(int channel, const struct error *err)
{
    struct message message = {.type = MESSAGE_FAILED, .error.code = err->code};
    text_format(message.error.text, sizeof message.error.text, "%s", err->text);
    if (!fd_send_packet(channel, &message, sizeof message, -1))
        notice("%s", err->text);
}

bool channel_receive(int channel, struct message *message, int *fd)
{
    AUTO_CLOSE int unwanted = -1;
    int *taken = fd ? fd : &unwanted;
    /* A peer that has exited with an order unread causes one ECONNRESET, before its last message.
     */
    bool received =
        fd_receive_packet(channel, message, sizeof *message, taken) ||
        (errno == ECONNRESET && fd_receive_packet(channel, message, sizeof *message, taken));
    message->error.text[sizeof message->error.text - 1] = '\0';
    return received;
}
