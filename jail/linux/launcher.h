/*
 * Starts a jail's init elsewhere than in namespaces of the supervisor's own making. From then on
 * the supervisor speaks to it over the same channel as to any init.
 */
#pragma once

#include "jail/linux/init/plan.h"
#include "jail/plan.h"

struct launch {
    struct limits limits;     /* with `sets_limits` */
    int channel, plan_socket; /* init's ends, which `start` takes over */
    pid_t child;              /* whatever `start` has started; 0 for none */
    int to_child;             /* a socket to that, or -1 */
};

struct launcher {
    /* May change what init is about to be sent. No thread or event loop exists yet. */
    bool (*start)(struct launch *launch, const struct plan *plan, struct init_plan *sent,
                  struct error *err);

    /* Once the channel is shut down: returns when nothing of the jail is left. */
    void (*end)(struct launch *launch);

    bool sets_limits; /* otherwise they are in what init is sent */
};
