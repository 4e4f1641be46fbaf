/* In the file guard: answers the calls that make a user namespace or change the mounts in one, and
 * through call_refusals.h those that no jail may make. */
#pragma once

#include "jail/linux/notify/socket_forward.h"

/* For the one thread that reads the listener. */
struct namespace_calls {
    struct violations *violations;
    struct socket_forward *init;
};

/* False if the call is of another kind, and so still needs an answer. */
MUST_USE bool namespace_calls_answer(struct namespace_calls *calls, int listener,
                                     const struct seccomp_notif *notification);
