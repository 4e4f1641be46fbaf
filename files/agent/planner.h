/* Adds to a plan the folders of --agent, and what the agent needs from the user's home. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/given_paths.h"

/* Once all is hidden that will be. Does nothing without --agent. */
MUST_USE bool agent_planner_add(struct file_plan *files, const struct file_inputs *inputs,
                                const struct given_paths *given, struct error *err);

/* Whether `path`, which lies in the folder of `holder`, is one of the agent's settings. */
bool agent_planner_holds(const struct file_plan *files, const struct view_entry *holder,
                         const char *path);
