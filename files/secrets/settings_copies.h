/*
 * Shows the user's start-up files and tools' settings as read-only copies: with stand-ins in the
 * place of the run's secrets, and at the private level without any other secret.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/* Call after all that is to be hidden has been. Does nothing if there is no cause. */
MUST_USE bool settings_copies_add(struct file_plan *files, const struct file_inputs *inputs,
                                  struct error *err);

/* For `check`: lists those of the files that the jail sees as they are, and that hold a secret. */
MUST_USE bool settings_copies_find_exposed(struct file_plan *files,
                                           const struct file_inputs *inputs, struct strings *paths,
                                           struct error *err);
