/* What becomes of held changes once a jail is empty. */
#pragma once

#include "files/held/run.h"

/*
 * Lets changes pass, and names and logs those that stay. The last jail also takes the placeholders
 * off the host. `run_lock` is that of held_store_join, and is released, or -1.
 */
void held_exit_settle(struct held_run *run, int run_lock);

/* Only takes the placeholders off, for a run that can no longer log. */
void held_exit_abandon(struct held_run *run, int run_lock);

/* With no jail running: deletes a copy that holds nothing worth keeping. */
void held_exit_drop_if_unused(const struct held_copy *copy, const struct held_versions *versions);

/* Whether the store in a project's state directory has changes, or cannot be read. */
bool held_exit_has_left_work(const char *project_folder);
