/* In the file guard: answers the calls that make a user namespace, or change the mounts in one. */
#pragma once

#include "jail/linux/notify/socket_forward.h"

/* For the one thread that reads the listener. */
struct namespace_calls {
    struct violations *violations;
    struct socket_forward *init;
    bool has_logged[2]; /* a refusal of clone, and one of unshare */
};

/* False if the call is of another kind, and so still needs an answer. */
MUST_USE bool namespace_calls_answer(struct namespace_calls *calls, int listener,
                                     const struct seccomp_notif *notification);
