/* Puts a command under the limits that jail/linux/resources.h has prepared. */
#pragma once

#include "jail/plan.h"

enum {
    MOST_CGROUPS = 3
};

struct limit_plan {
    int cgroups[MOST_CGROUPS]; /* their lists of processes; -1 for none */

    /* For limits that no cgroup enforces; 0 for none. */
    uint64_t heap_bytes, cpu_thousandths, processes;
};

struct limit_kind {
    const char *option, *controller;
    const char *weaker; /* what the option does without a cgroup */
};

extern const struct limit_kind limit_kinds[LIMIT_COUNT];

void limits_set_weaker(struct limit_plan *limits, enum limit kind, uint64_t value);

/* In the command's process, before exec. Failure leaves errno set. */
MUST_USE bool limits_enter(const struct limit_plan *limits, bool guards_sockets);
