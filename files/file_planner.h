/*
 * Computes a file plan: the level, adjusted by the options, with protection on top. It reads its
 * inputs and the file tree, and changes and prints nothing. Clear the plan also after a failure.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

MUST_USE bool file_plan_build(struct file_plan *files, const struct file_inputs *inputs,
                              struct error *err);

/* Fills in only `protection`, for the workspace. */
MUST_USE bool file_plan_protect_only(struct file_plan *files, const struct config *config,
                                     const struct project *project, struct error *err);
