/* What only a process inside the jail's namespaces can do for the proxy. */
#pragma once

#include "base/error.h"
#include "proxy/clients.h"

#include <limits.h>

struct query {
    enum {
        QUERY_NEW_SOCKET, /* the answer is an errno, with a TCP socket of `family` */
        QUERY_OWNERS,     /* the answer is a struct owners_answer */
    } type;
    int family;
    bool wants_calls; /* of the owners */
    size_t count;
    struct client_socket sockets[MOST_CLIENTS_AT_ONCE];
};

/* It is sent up to the end of its last path. */
struct owners_answer {
    size_t count; /* fewer than were asked for if the paths are long, but never 0 */
    struct described_owner {
        unsigned pid, ppid, call; /* as in base/process.h; the pid is 0 if none was found */
        unsigned exe_at;          /* in `paths` */
    } owners[MOST_CLIENTS_AT_ONCE];
    char paths[2 * PATH_MAX];
};

/*
 * Answers on a thread, because the proxy waits for each answer, and init's loop may be waiting for
 * the supervisor. Call it before init drops its capabilities: without them, the thread could not
 * look at a process that is not dumpable. Returns the socket to ask on, or -1.
 */
MUST_USE int queries_start(int processes, struct error *err);
