/*
 * The jail gets an agent's settings whole, since `apply` may write its version back. So where the
 * run is meant to keep secrets out, the user is told of those that get in this way.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

MUST_USE bool agent_secrets_warn(struct file_plan *files, const struct file_inputs *inputs,
                                 struct error *err);
