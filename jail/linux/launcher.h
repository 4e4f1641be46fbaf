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

/* For an init that does not inherit this stream of the supervisor. */
static inline void stream_send_with_plan(struct stream_plan *streams, int fd)
{
    if (streams[fd].way == STREAM_AS_IS)
        streams[fd] = (struct stream_plan){STREAM_PIPED, .jail_fd = fd};
}

struct launcher {
    /* May change what init is about to be sent. No thread or event loop exists yet. */
    bool (*start)(struct launch *launch, const struct plan *plan, struct init_plan *sent,
                  struct error *err);

    /* Once the channel is shut down: waits until the jail is gone. NULL if `child` is init. */
    void (*end)(struct launch *launch);

    bool sets_limits; /* otherwise they are in what init is sent */
};
