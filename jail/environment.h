/* The workload's environment: the user's own, pointed at the jail's proxy and rid of secrets. */
#pragma once

#include "files/file_plan.h"
#include "jail/plan_inputs.h"

/* Adds its notices to `files`. */
MUST_USE bool environment_build(struct strings *environment, struct file_plan *files,
                                const struct plan_inputs *inputs, struct error *err);

/* The user's own, with --env and --unset. */
MUST_USE bool environment_build_unconfined(struct strings *environment,
                                           const struct config *config);

MUST_USE bool environment_set(struct strings *environment, const char *name, const char *value);

/* "" if it is not set. */
const char *environment_value(const struct strings *environment, const char *name);
