/* The workload's environment: the user's own, pointed at the jail's proxy and rid of secrets. */
#pragma once

#include "supervisor/plan.h"

MUST_USE bool environment_build(struct plan *plan, const struct plan_sources *sources,
                                struct error *err);
