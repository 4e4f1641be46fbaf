#include "jail/linux/init/netlink.h"

#include <errno.h>
#include <string.h>

static void *tail_of(struct nlmsghdr *message)
{
    return (char *)message + message->nlmsg_len;
}

struct nlmsghdr *netlink_add(struct netlink_batch *batch, unsigned type, unsigned flags,
                             size_t header_size)
{
    batch->last = batch->last ? tail_of(batch->last) : batch->bytes;
    *batch->last = (struct nlmsghdr){.nlmsg_len = (uint32_t)NLMSG_SPACE(header_size),
                                     .nlmsg_type = (uint16_t)type,
                                     .nlmsg_flags = (uint16_t)(NLM_F_REQUEST | flags)};
    batch->acknowledgements += (flags & NLM_F_ACK) != 0;
    return batch->last;
}

void netlink_put(struct nlmsghdr *message, uint16_t type, size_t length, const void *bytes)
{
    struct nlattr *attribute = tail_of(message);
    *attribute = (struct nlattr){(uint16_t)(sizeof *attribute + length), type};
    memcpy(attribute + 1, bytes, length);
    message->nlmsg_len += NLMSG_ALIGN(attribute->nla_len);
}

void netlink_put_u32(struct nlmsghdr *message, uint16_t type, uint32_t value)
{
    netlink_put(message, type, sizeof value, &value);
}

void netlink_put_text(struct nlmsghdr *message, uint16_t type, const char *text)
{
    netlink_put(message, type, strlen(text) + 1, text);
}

struct nlattr *netlink_nest_start(struct nlmsghdr *message, uint16_t type)
{
    struct nlattr *nest = tail_of(message);
    netlink_put(message, type | NLA_F_NESTED, 0, "");
    return nest;
}

void netlink_nest_end(struct nlmsghdr *message, struct nlattr *nest)
{
    nest->nla_len = (uint16_t)((char *)tail_of(message) - (char *)nest);
}

/* The kernel does the work inside send, so the answers are there or never come. */
bool netlink_commit(struct netlink_batch *batch, int fd)
{
    if (fd < 0 ||
        send(fd, batch->bytes, (size_t)((char *)tail_of(batch->last) - batch->bytes), 0) < 0)
        return false;
    for (unsigned i = 0; i < batch->acknowledgements; i++) {
        struct {
            struct nlmsghdr header;
            int error;
        } answer = {.error = -EPROTO};
        if (recv(fd, &answer, sizeof answer, MSG_DONTWAIT) < 0)
            return false;
        errno = answer.header.nlmsg_type == NLMSG_ERROR ? -answer.error : EPROTO;
        if (errno)
            return false;
    }
    return true;
}

int netlink_open(int protocol)
{
    return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
}
