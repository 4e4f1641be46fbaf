/* The workload's environment: the user's own, pointed at the jail's proxy and rid of secrets. */
#pragma once

#include "jail/plan.h"

MUST_USE bool environment_build(struct plan *plan, const struct plan_sources *sources,
                                struct error *err);

/* The user's own, with --env and --unset. */
MUST_USE bool environment_build_unconfined(struct strings *environment,
                                           const struct config *config);

MUST_USE bool environment_set(struct strings *environment, const char *name, const char *value);

/* "" if it is not set. */
const char *environment_value(const struct strings *environment, const char *name);
