/* Programs from PATH that a back end runs outside the jail, or relies on to confine the command. */
#pragma once

#include "files/file_plan.h"

/* Whether the path is relative, or a jail may have written it or a symlink on the way to it. */
bool outside_program_is_untrusted(const struct file_plan *files, const char *path);

MUST_USE bool outside_program_check(const struct file_plan *files, const char *path,
                                    struct error *err);
