/*
 * The check of the writable trees after a run. What the jail wrote in a repository loses its hooks
 * and whatever else could run a program, since a plain `git status` outside would run that.
 * Protected names that are new further down, and changes under --unprotect, are listed.
 */
#pragma once

#include "files/sweep/entry.h"

void sweep_tree(struct sweep *sweep, const char *tree);

/* Lists what has changed at or below a path that --unprotect named. */
void sweep_list_changes(struct sweep *sweep, const char *path, bool existed);
