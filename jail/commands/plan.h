/* Turns the settings about commands into plain rules. */
#pragma once

#include "files/file_plan.h"
#include "jail/plan_inputs.h"

/* Fills `files->commands` and `files->search`. Call once the view is complete. */
MUST_USE bool command_plan_build(struct file_plan *files, const struct strings *environment,
                                 const struct plan_inputs *inputs, struct error *err);

/* Adds one set with these values of the two options, unless it would let everything run. */
MUST_USE bool command_plan_add_set(struct command_sets *sets, enum rules_owner owner,
                                   const struct settings *allow, const struct settings *deny,
                                   const struct project *project, struct error *err);
