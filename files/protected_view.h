/* The part of a file plan that keeps paths inside the writable trees from changing. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/given_paths.h"

/* Fills `files->protection`, and leaves the view alone. */
MUST_USE bool protected_view_find(struct file_plan *files, const struct config *config,
                                  const struct given_paths *given, bool whole_workspace,
                                  struct error *err);

/* Finds what is protected, and makes that and the log read-only in the view. */
MUST_USE bool protected_view_apply(struct file_plan *files, const struct file_inputs *inputs,
                                   const struct given_paths *given, struct error *err);

/* Renaming a folder above a protected or hidden path would free the name for something else. */
MUST_USE bool protected_view_pin_parents(struct file_plan *files, struct error *err);
