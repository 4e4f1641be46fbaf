/* Examines and removes the state folder of one project, for `prune`. */
#pragma once

#include "base/path.h"

struct project_state {
    char folder[PATH_MAX];
    char workspace[PATH_MAX]; /* empty if the folder does not say */
    enum {
        PROJECT_EXISTS,
        PROJECT_GONE,
        PROJECT_NEEDS_FORCE, /* gone, but removing its state may lose something that is wanted */
        PROJECT_MUST_STAY,
    } condition;
    char reason[NAME_MAX + 128]; /* for the last two */
};

/* `folder` is STATE/sandboxes/NAME-HASH. What cannot be read counts against removing it. */
void project_state_examine(struct project_state *state, const char *folder);

MUST_USE bool project_state_remove(const struct project_state *state, struct error *err);
