/* What only a process inside the jail's namespaces can do for the proxy. */
#pragma once

#include "base/error.h"
#include "proxy/clients.h"

struct query {
    enum {
        QUERY_NEW_SOCKET, /* the answer is an errno, with a TCP socket of `family` */
        QUERY_OWNERS,     /* the answer is a struct process for each socket, with pid 0 for none */
    } type;
    int family;
    bool wants_calls; /* of the owners */
    size_t count;
    struct client_socket sockets[MOST_CLIENTS_AT_ONCE];
};

/*
 * Answers on a thread, because the proxy waits for each answer, and init's loop may be waiting for
 * the supervisor. Call it before init drops its capabilities: without them, the thread could not
 * look at a process that is not dumpable. Returns the socket to ask on, or -1.
 */
MUST_USE int queries_start(int processes, struct error *err);
