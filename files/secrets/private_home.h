/* What the private level shows in the jail's own home: toolchains, and what PATH leads to. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/* Call after all that is to be hidden has been. Does nothing at other levels. */
MUST_USE bool private_home_add(struct file_plan *files, const struct file_inputs *inputs,
                               struct error *err);

/* Shows one more file or folder, read-only, unless it is to be hidden. */
MUST_USE bool private_home_show(struct file_plan *files, const char *path, struct error *err);

/*
 * Resolves a path, and copies the symlinks on its way into the jail's home. `real` is left empty
 * if there is nothing, or if the way leads through a symlink that a jail could have planted.
 */
MUST_USE bool private_home_follow(struct file_plan *files, const char *path, char *real,
                                  struct error *err);

/* Whether the jail lacks `real` only because its home is its own. */
bool private_home_may_show(const struct file_plan *files, const char *real);
