/* What each level shows of the system and of the user's home, before any option adjusts it. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

MUST_USE bool level_add_system(struct file_plan *files, const struct file_inputs *inputs,
                               struct error *err);

/* A layer over the home folder, or else a folder for caches. At the private level, a home of the
 * jail's own, and at the paranoid level none. */
MUST_USE bool level_add_home(struct file_plan *files, const struct file_inputs *inputs,
                             struct error *err);

/* Files that the user's CA variables name, if the jail would not see them otherwise. */
MUST_USE bool level_add_user_certificates(struct view *view, const struct file_inputs *inputs,
                                          struct error *err);
