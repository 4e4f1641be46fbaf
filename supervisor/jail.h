/*
 * What a back end offers. The calls come in this order, and the workload runs only after every
 * one before jail_launch has succeeded.
 */
#pragma once

#include "proxy/proxy.h"
#include "supervisor/plan.h"

struct jail;

struct jail_outcome {
    int status;                /* for sandy-net to exit with */
    const char *limit_reached; /* the option, or NULL */
    bool may_have_written;
    bool interrupted; /* that was Ctrl-C, and a shell above is waiting to hear so */
};

/* Whether the system itself keeps the jail from the host's Unix sockets. */
bool jail_guards_sockets(void);

/* Starts building. No thread or event loop may exist yet. */
MUST_USE struct jail *jail_create(const struct plan *plan, struct audit *audit, struct error *err);

/* Usable from the launch until the jail is destroyed. */
struct client_network jail_network(struct jail *jail);

/* Waits until the jail is complete, and gives its sockets to the proxy. */
MUST_USE bool jail_await(struct jail *jail, struct proxy *proxy, struct error *err);

/* Starts the workload, and wakes `ended` once it and all it started are gone. */
MUST_USE bool jail_launch(struct jail *jail, uv_loop_t *loop, struct waker ended,
                          struct error *err);

/* Ends whatever is left, delivers the remaining output, and frees the jail. */
struct jail_outcome jail_destroy(struct jail *jail);
