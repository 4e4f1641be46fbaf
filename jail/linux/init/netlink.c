#include "jail/linux/init/netlink.h"

#include <errno.h>

static char *end_of(struct netlink_batch *batch)
{
    return batch->last ? mnl_nlmsg_get_payload_tail(batch->last) : batch->bytes;
}

struct nlmsghdr *netlink_add(struct netlink_batch *batch, unsigned type, unsigned flags,
                             size_t header_size)
{
    struct nlmsghdr *message = batch->last = mnl_nlmsg_put_header(end_of(batch));
    message->nlmsg_type = (uint16_t)type;
    message->nlmsg_flags = (uint16_t)(NLM_F_REQUEST | flags);
    mnl_nlmsg_put_extra_header(message, header_size);
    batch->acknowledgements += (flags & NLM_F_ACK) != 0;
    return message;
}

/* The kernel does the work inside send, so the answers are there or never come. */
bool netlink_commit(struct netlink_batch *batch, int fd)
{
    if (fd < 0 || send(fd, batch->bytes, (size_t)(end_of(batch) - batch->bytes), 0) < 0)
        return false;
    for (unsigned i = 0; i < batch->acknowledgements; i++) {
        ssize_t length = recv(fd, batch->bytes, sizeof batch->bytes, MSG_DONTWAIT);
        if (length < 0 || mnl_cb_run(batch->bytes, (size_t)length, 0, 0, NULL, NULL) < 0)
            return false;
    }
    return true;
}

int netlink_open(int protocol)
{
    return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
}
