/*
 * The jail's process 1. It builds the jail, confines itself, starts the workload and reaps. When
 * it ends, for whatever reason, the kernel ends everything else in the jail.
 */
#pragma once

#include "jail/linux/resources.h"
#include "jail/linux/standard_streams.h"

#include <sched.h>
#include <signal.h>

/* Init makes the network namespace later, in network.c. */
#define JAIL_NAMESPACES (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS)

/* What init is told, by way of the memory it inherits. */
struct init {
    const struct plan *plan;
    struct standard_streams *streams;
    const struct resources *resources;
    int channel;
    uid_t uid;
    gid_t gid;
    bool has_terminal;

    /* How sandy-net was started, which is how the workload must find things. */
    bool ignored_children;
    sigset_t user_mask;

    /* Init's own. */
    int socket_source, clock;
    bool is_stopping, sent_term;
};

/* In a new user namespace: makes this process the same user as outside. Failure leaves errno set.
 */
MUST_USE bool init_map_identity(uid_t user, gid_t group);

/* Expects all signals to be blocked. */
_Noreturn void init_main(struct init *init);
