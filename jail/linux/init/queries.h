/* What only a process inside the jail's namespaces can do for the proxy. */
#pragma once

#include "base/error.h"
#include "proxy/clients.h"

struct query {
    enum {
        QUERY_NEW_SOCKET, /* the answer is an errno, with a TCP socket of `family` */
        QUERY_OWNER,      /* the answer is a struct process, with pid 0 if none holds `socket` */
    } type;
    int family;
    struct client_socket socket;
};

/*
 * Answers on a thread, because the proxy waits for each answer, and init's loop may be waiting for
 * the supervisor. Call it before init drops its capabilities: without them, the thread could not
 * look at a process that is not dumpable. Returns the socket to ask on, or -1.
 */
MUST_USE int queries_start(struct error *err);
