/*
 * Holds a file plan to the administrator's policy. Elsewhere the most specific path decides, so a
 * user's grant inside a folder that the policy hides would open that part of it.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/given_paths.h"

/* Refuses the given paths that would undo the policy. Passes if there is none. */
MUST_USE bool admin_paths_check_given(struct file_plan *files, const struct config *config,
                                      const struct given_paths *given, struct error *err);

/* After that, once all is shown that will be: whatever added it, nothing hidden stays in view. */
MUST_USE bool admin_paths_check_view(struct file_plan *files, const struct file_inputs *inputs,
                                     struct error *err);
