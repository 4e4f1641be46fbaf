/* Reads git's command line. */
#pragma once

#include "base/list.h"

/* The place of the subcommand, after git's own options; the count if there is none. */
size_t git_subcommand_at(const struct strings *arguments);

/* If the subcommand is an alias that -c defines, fills `expanded`. False if memory ran out. */
MUST_USE bool git_expand_alias(const struct strings *arguments, struct strings *expanded);

bool git_pushes_by_force(const struct strings *arguments);

/* For `reset --hard` to a commit other than HEAD. */
bool git_resets_hard(const struct strings *arguments);

/* Applies -C to `directory`, which holds PATH_MAX bytes. */
void git_change_directory(const struct strings *arguments, char *directory);
