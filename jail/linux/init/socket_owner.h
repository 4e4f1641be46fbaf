/*
 * Finds the process behind a socket in the jail: the kernel tells the socket's inode, and /proc
 * who holds it. The answer is for the log only; a process that is gone or undumpable has none.
 */
#pragma once

#include "proxy/clients.h"

struct socket_owners {
    int diagnostics; /* a sock_diag socket in the jail's network */
    int processes;   /* the jail's /proc */
    unsigned last_pid;
    unsigned recent_fds[64]; /* where it held its last sockets, the oldest first */
    size_t recent_count;
};

/* For up to MOST_CLIENTS_AT_ONCE. A pid is 0 where none is found. */
void socket_owners_find(struct socket_owners *owners, const struct client_socket *sockets,
                        size_t count, unsigned *pids);
