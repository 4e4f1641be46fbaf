/*
 * Every relative path in a configuration starts at the working directory. A file whose paths start
 * at a folder above it has "../" put before them. An absolute path would not do, since a '*' or
 * '[' in a folder's name would be taken as a wildcard.
 */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* Where in the value a relative path starts, or NULL. */
const char *relative_paths_find(enum option_id id, const char *value);

/* Adds all of `written`, whose relative paths start at `folder`. */
MUST_USE bool relative_paths_merge(struct config *config, const struct config *written,
                                   const struct project *project, const char *folder,
                                   struct error *err);

/* Makes each relative path that is hidden or protected count at `folder` too. */
MUST_USE bool relative_paths_restrict(struct config *config, const struct project *project,
                                      const char *folder, struct error *err);
