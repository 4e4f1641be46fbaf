/*
 * Looks names up as every other program on the host does, with getaddrinfo, so that VPNs and
 * name-service modules work. Each look-up is a task of its own, so dead names do not stall the
 * rest. Answers are cached, and equal names share one.
 */
#pragma once

#include "conf/host.h"
#include "proxy/io/timer.h"

#include <sys/queue.h>

enum {
    MOST_ADDRESSES = 32
};

struct answer {
    struct ip addresses[MOST_ADDRESSES];
    size_t count;     /* 0 if the look-up failed */
    int error;        /* of getaddrinfo */
    int system_error; /* errno, if the failure was on this side */
};

/* One connection's request for a name. A zeroed one is not waiting. */
struct lookup {
    LIST_ENTRY(lookup) link;
    struct waker waker;
    bool waiting;
    struct answer answer; /* once no longer waiting */
};

struct resolver;

MUST_USE struct resolver *resolver_new(uv_loop_t *loop);

/* Answers at once, as for an address or localhost, or sets `waiting` and wakes `waker` later. */
void resolver_find(struct resolver *resolver, const struct host *host, struct lookup *lookup,
                   struct waker waker);

void lookup_cancel(struct lookup *lookup);

/* Does not wait for threads that are stuck; they clean up after themselves. */
void resolver_free(struct resolver *resolver);
