/* Passes notifications of socket calls to init, which answers them: see init/socket_guard.h. */
#pragma once

#include "files/violations.h"
#include "jail/linux/socket_calls.h"

/* For the one thread that reads the listener. */
struct socket_forward {
    int channel;    /* borrowed; readable when there is a denial */
    unsigned depth; /* of its pid namespace below the jail's */
    bool has_shared_descriptors;
    bool has_namespaces; /* the workload has made one */
    bool has_logged_mount;
    bool has_ended; /* the channel has */
};

/* False if the call is of another kind, and so still needs an answer. */
MUST_USE bool socket_forward_call(struct socket_forward *forward, int listener,
                                  const struct seccomp_notif *notification);

/* Passes a call on, whatever its kind. */
void socket_forward_to_init(const struct socket_forward *forward, int listener,
                            const struct seccomp_notif *notification);

/* Logs the calls that init has refused so far. Does not wait. */
void socket_forward_log_denials(struct socket_forward *forward, struct violations *violations);
