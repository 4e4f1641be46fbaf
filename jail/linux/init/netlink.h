/* A batch of netlink requests, sent at once. */
#pragma once

#include "base/compiler.h"

#include <libmnl/libmnl.h>
#include <stdalign.h>

/* A zeroed batch is empty. Its size is ample for the fixed requests made here. */
struct netlink_batch {
    alignas(struct nlmsghdr) char bytes[4096];
    struct nlmsghdr *last;
    unsigned acknowledgements;
};

/* Starts the next message, and returns it with a zeroed header of its family attached. */
struct nlmsghdr *netlink_add(struct netlink_batch *batch, unsigned type, unsigned flags,
                             size_t header_size);

/* Sends the batch. False, with errno set, unless every NLM_F_ACK message succeeded. */
MUST_USE bool netlink_commit(struct netlink_batch *batch, int fd);

MUST_USE int netlink_open(int protocol);
