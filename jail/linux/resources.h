/* --memory, --cpus and --pids: by cgroup where one can be had, else by the nearest thing. */
#pragma once

#include "jail/linux/cgroup.h"
#include "jail/linux/init/limits.h"
#include "jail/plan.h"

/* A zeroed one limits nothing. */
struct resources {
    struct resource {
        uint64_t limit;
        struct cgroup group;
        int members; /* the group's list of processes, if there is a group */
    } each[LIMIT_COUNT];
};

/* In the supervisor, before the jail exists. Release them also after a failure. */
MUST_USE bool resources_prepare(struct resources *resources, struct limits limits,
                                struct error *err);

/* What init needs to put a command under them. */
struct limit_plan resources_plan(const struct resources *resources);

/* Once the jail is gone. Returns the option whose limit the workload ran into, or NULL. */
const char *resources_release(struct resources *resources);
