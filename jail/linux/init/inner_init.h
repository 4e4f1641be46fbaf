/*
 * The init of an inner jail. It is forked by the one thread of the jail around it that is not
 * confined, and so can make namespaces. It narrows a copy of that jail's mounts, makes a network,
 * confines itself as any init does, and serves its one call.
 */
#pragma once

#include "jail/linux/init/plan.h"
#include "jail/linux/init/remount_watch.h"

/* For remount_watch_start, whose thread starts them. Hands the socket for that to the supervisor.
 */
MUST_USE bool inner_init_offer(struct init_plan *plan, int channel,
                               struct remount_sockets *sockets);
