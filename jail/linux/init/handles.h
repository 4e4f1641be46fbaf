/* The steps that the jail's init and an inner jail's have in common. Each gives handles away. */
#pragma once

#include "jail/linux/init/channel.h"
#include "jail/linux/init/plan.h"

/* Takes over `fd`, and fails if that is -1. Failure leaves errno set, here and in the next. */
MUST_USE bool handles_give(int channel, enum jail_handle handle, int fd);

/* Gives one end of a new socket pair. */
MUST_USE bool handles_connect(int channel, enum jail_handle handle, int *own_end);

/* From inside the finished tree and network: the root, and the socket for queries. */
MUST_USE bool handles_give_views(struct init_plan *plan, int channel, struct error *err);

/* Confines the calling thread, and gives the seccomp listener and the delegation socket. */
MUST_USE bool handles_confine(const struct init_plan *plan, int channel, struct error *err);
