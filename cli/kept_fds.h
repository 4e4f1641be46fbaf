/* The descriptors above 2 that a run passes on. */
#pragma once

#include "conf/config.h"

/*
 * Adds to --keep-fd the pipes and input files that the command's arguments name, as a shell does
 * for
 * <(...). Text that merely mentions one, such as a script, names none.
 */
MUST_USE bool kept_fds_add_named(struct config *given, char *const *arguments, struct error *err);

/* Whether each of --keep-fd came from the caller. */
MUST_USE bool kept_fds_check(const struct config *config, struct error *err);
