/* Lists of NAME=VALUE, and the changes that lead from one to another. False means out of memory. */
#pragma once

#include "base/list.h"
#include "base/text.h"

struct span variable_name(const char *variable);

/* NULL if it is not set. */
const char *variables_get(const struct strings *variables, struct span name);

MUST_USE bool variables_set(struct strings *variables, struct span name, const char *value);
void variables_unset(struct strings *variables, struct span name);

/* Puts `folder` at the front of a list such as PATH. */
MUST_USE bool variables_prepend(struct strings *variables, const char *name, const char *folder);

/* Adds all of `from`, which may be empty. */
MUST_USE bool variables_copy(struct strings *to, const struct strings *from);

/*
 * What was put around a list such as PATH is recorded as that, so the changes also fit a later
 * start with another PATH. Variables that only describe the evaluating shell are left out.
 */
MUST_USE bool variables_compare(const struct strings *before, const struct strings *after,
                                struct strings *changes);

/* Skips items that start with a letter, or are empty, so a list may hold other things too. */
MUST_USE bool variables_change(struct strings *variables, const struct strings *changes);
