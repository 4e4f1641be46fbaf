/* Turns the paths that the user gave, with ~, relative parts and globs, into absolute ones. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"
#include "files/glob_walk.h"

/* All globs share one walk, which follows no symlink. Clear the result also after a failure. */
MUST_USE bool given_paths_expand(struct given_paths *paths, const struct config *config,
                                 const struct project *project, struct error *err);

/* Whether --hide names `path` or a folder above it. The view does not say so where it shows nothing
 * anyway. */
bool given_paths_hide(const struct given_paths *paths, const char *path);

void given_paths_clear(struct given_paths *paths);
