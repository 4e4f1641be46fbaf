/*
 * An inner jail holds one narrowed call. It lies in the jail or in another inner jail, and has a
 * network, mounts, processes and an init of its own. This is the supervisor's side.
 */
#pragma once

#include "files/narrowed.h"
#include "jail/jail.h"

struct inner_jail;

struct inner_start {
    struct inner_jail *parent; /* NULL for the jail itself */
    unsigned number;           /* of the call, or 0 for a delegated run */
    bool delegates;
    const struct narrowed *narrowed; /* beyond the parent's */
    const struct ports *host_ports;
    int caller; /* borrowed */

    uv_loop_t *loop;
    struct proxy *proxy;
    struct client_group *clients; /* must outlive it */

    void *owner;
    void (*on_delegation_socket)(void *owner, int listener); /* which it hands over */
    void (*on_end)(void *owner);
};

/* Later failures are told to the caller, and end it. */
MUST_USE struct inner_jail *inner_jail_start(struct jail *jail, const struct inner_start *start,
                                             struct error *err);

/* Ends it if it still runs. Returns its command's exit status, or -1 if that is not known. */
int inner_jail_free(struct inner_jail *inner);

/* After jail_await: hands over the jail's own delegation socket; -1 if it has none. */
MUST_USE int jail_take_delegation_socket(struct jail *jail);

/*
 * In a jail: the call that this process belongs to, or 0. The supervisor cannot tell from a
 * connection, which on older kernels init makes for the workload.
 */
unsigned jail_own_call(void);
