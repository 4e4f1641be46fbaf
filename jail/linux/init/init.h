/*
 * The jail's process 1. It builds the jail, confines itself, starts the workload and reaps. When
 * it ends, for whatever reason, the kernel ends everything else in the jail.
 */
#pragma once

#include "base/self_exec.h"
#include "jail/linux/init/plan.h"

enum {
    INIT_CHANNEL_FD = SELF_EXEC_FIRST_FD, /* see channel.h */
    INIT_PLAN_FD,                         /* see plan.h */
};

/* Expects new namespaces, all capabilities in them, and all signals to be blocked. */
_Noreturn void init_main(void);

/* For an init that builds no namespaces: that of a container, or of jail/wasi/unjailed.h. */
struct init_adopter {
    bool (*adopt)(struct init_plan *plan, struct error *err); /* receives the plan, too */
    void (*before_end)(void);                                 /* once the jail is empty; or NULL */
};

_Noreturn void init_main_adopting(const struct init_adopter *adopter);
