/*
 * In the jail the home and the workspace are different mounts, and no hard link leads from one to
 * the other. These variables keep package managers from acting differently for that.
 */
#pragma once

#include "files/file_inputs.h"

/* What the user has set stays. False if memory ran out. */
MUST_USE bool tool_variables_add(struct strings *environment, const struct file_inputs *inputs);
