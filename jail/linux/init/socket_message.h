/* A message that the caller wants to send, copied from its memory. Failure leaves errno set. */
#pragma once

#include "jail/linux/init/socket_address.h"

#include <stdalign.h>

enum {
    MESSAGE_MOST_DESCRIPTORS = 253, /* the kernel's SCM_MAX_FD */
    MESSAGE_MOST_CONTROL = 20480,   /* the default of net.core.optmem_max before Linux 6.9 */
};

struct call_message {
    struct call_address address;
    struct iovec parts[UIO_MAXIOV]; /* in the caller; what is left to send */
    size_t part_count, length;
    alignas(struct cmsghdr) char control[MESSAGE_MOST_CONTROL];
    size_t control_length;
    int descriptors[MESSAGE_MOST_DESCRIPTORS]; /* copies, which `control` names */
    size_t descriptor_count;
};

/* Of any guarded call; `index` is for sendmmsg. Needs call_message_close also after a failure. */
MUST_USE bool call_message_read(const struct caller *caller, size_t index,
                                struct call_message *message);

/* After part of a stream's message was sent, and with it the address and the control data. */
void call_message_advance(struct call_message *message, size_t sent);

void call_message_close(struct call_message *message);
