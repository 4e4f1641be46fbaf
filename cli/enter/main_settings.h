/*
 * A branch's jail obeys the .sandy of the main checkout, which may not be committed, or be newer
 * than the branch. Otherwise entering a branch would drop its deny rules.
 */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/*
 * Adds the settings of the checkout at `path`, after asking for their approval. If the tree has the
 * very same ones, it approves those instead.
 */
MUST_USE bool main_settings_add(struct config *given, const struct project *tree, const char *path,
                                struct error *err);

/*
 * Adds `written`, whose relative paths start in `from`, for use in another checkout. A rule on a
 * path in the project then means that checkout's path. Any other path keeps its meaning.
 */
MUST_USE bool main_settings_move_paths(struct config *given, const struct config *written,
                                       const struct project *from, const struct project *to,
                                       struct error *err);
