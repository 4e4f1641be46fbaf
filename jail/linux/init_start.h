/* Makes the jail's namespaces, and starts init in them. */
#pragma once

#include "base/error.h"

#include <sched.h>
#include <sys/types.h>

/* Init makes the network namespace itself, in init/network.c. */
#define JAIL_NAMESPACES (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS)

/* In a new user namespace: makes this process the same user as outside. Failure leaves errno set.
 */
MUST_USE bool init_map_identity(uid_t user, gid_t group);

/* Takes init's ends of its two sockets. No thread may exist. Returns init's pid, or -1. */
MUST_USE pid_t init_start(int channel, int plan, struct error *err);
