/* The limits that the engine was asked for, as the container's own cgroup shows them. */
#pragma once

#include "jail/linux/init/limits.h"
#include "jail/plan.h"

/* An engine without cgroups only warns. Each limit that it has not set gets its weaker form. */
MUST_USE bool engine_limits_complete(const struct limits *wanted, struct limit_plan *plan,
                                     struct error *err);

/* The one that the workload ran into, or LIMIT_COUNT. */
enum limit engine_limits_find_reached(void);
