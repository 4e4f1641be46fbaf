/* Takes the variables that look like secrets out of the jail's environment. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/*
 * At the private level, removes them and names them in a notice, unless an option deals with them.
 * There, and in a run with secrets, also removes the encoded copies of the whole environment.
 */
MUST_USE bool secret_variables_remove(struct strings *environment, struct file_plan *files,
                                      const struct file_inputs *inputs, struct error *err);

/* Whether NAME=VALUE looks like a secret. */
bool secret_variables_match(const struct stand_ins *stand_ins, const char *variable);
