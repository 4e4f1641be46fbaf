/* Starts the command, from init, in a process group that holds nothing outside the jail. */
#pragma once

#include "jail/linux/init/plan.h"

struct workload {
    pid_t pid;
    int go; /* a byte written here lets it exec; closing it without one ends it */
};

/* Forks a process that waits. Init shares its group, to hear what the terminal sends there. */
MUST_USE bool workload_prepare(const struct init_plan *plan, struct workload *workload,
                               struct error *err);

/* The last steps before the exec of any command in the jail, once its streams are in place. */
MUST_USE bool workload_settle(const struct init_plan *plan, const struct kept_fds *kept,
                              struct error *err);

/*
 * After workload_settle. The file guard reads a fork of init only as the owner of its namespace.
 * Without that the process must be dumpable, and so first closes init's descriptors, but for
 * `kept`.
 */
MUST_USE bool workload_become_readable(const struct init_plan *plan, int kept, struct error *err);
