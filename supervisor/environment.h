/* The workload's environment: the user's own, pointed at the jail's proxy. */
#pragma once

#include "supervisor/plan.h"

MUST_USE bool environment_build(struct plan *plan, char *const *inherited, struct error *err);
