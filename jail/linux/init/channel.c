#include "jail/linux/init/channel.h"

#include "base/fd.h"

bool channel_send(int channel, enum message_type type, int value, int fd)
{
    struct message message = {.type = type, .value = value};
    return fd_send_packet(channel, &message, sizeof message, fd);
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
    bool received = fd_receive_packet(channel, message, sizeof *message, fd ? fd : &unwanted);
    message->error.text[sizeof message->error.text - 1] = '\0';
    return received;
}
