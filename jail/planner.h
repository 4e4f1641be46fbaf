/* Computes a jail's plan. It reads its inputs and the file tree, and changes and prints nothing. */
#pragma once

#include "jail/plan.h"
#include "jail/plan_inputs.h"

/* Apart from the rest, since they are needed before the jail's first process starts. */
struct limits plan_limits(const struct config *config);

/* Of the inputs, the plan borrows only the project and the command. Clear it also on failure. */
MUST_USE bool plan_build(struct plan *plan, const struct plan_inputs *inputs, struct error *err);
