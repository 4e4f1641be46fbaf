/* A batch of netlink requests, sent at once. Init is static, and libmnl comes only as a shared
 * library. */
#pragma once

#include "base/compiler.h"

#include <linux/netlink.h>
#include <stdalign.h>
#include <sys/socket.h>

/* A zeroed batch is empty. Its size is ample for the fixed requests made here. */
struct netlink_batch {
    alignas(struct nlmsghdr) char bytes[4096];
    struct nlmsghdr *last;
    unsigned acknowledgements;
};

/* Starts the next message, and returns it with a zeroed header of its family attached. */
struct nlmsghdr *netlink_add(struct netlink_batch *batch, unsigned type, unsigned flags,
                             size_t header_size);

/* These add an attribute to the last message of a batch. */
void netlink_put(struct nlmsghdr *message, uint16_t type, size_t length, const void *bytes);
void netlink_put_u32(struct nlmsghdr *message, uint16_t type, uint32_t value);
void netlink_put_text(struct nlmsghdr *message, uint16_t type, const char *text);

/* An attribute that holds those added between the two calls. */
struct nlattr *netlink_nest_start(struct nlmsghdr *message, uint16_t type);
void netlink_nest_end(struct nlmsghdr *message, struct nlattr *nest);

/* Sends the batch. False, with errno set, unless every NLM_F_ACK message succeeded. */
MUST_USE bool netlink_commit(struct netlink_batch *batch, int fd);

MUST_USE int netlink_open(int protocol);
