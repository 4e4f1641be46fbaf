/* The one copy of a call's address, which is both checked and used. Failure leaves errno set. */
#pragma once

#include "jail/linux/init/socket_caller.h"

#include <sys/socket.h>
#include <sys/un.h>

struct call_address {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t length;
};

MUST_USE bool call_address_read(const struct caller *caller, const void *from, int length,
                                struct call_address *address);

bool call_address_is_path(const struct call_address *address);

/* Whether the kernel would look up the address of this call as a Unix socket's. */
bool call_can_reach_path(const struct caller *caller);

/* Refuses a socket of the host. A path is replaced by one to `file`, which the caller closes. */
MUST_USE bool call_address_check(const struct caller *caller, struct call_address *address,
                                 int *file);
