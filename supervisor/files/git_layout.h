/* Where a git repository keeps what can make git run a program. */
#pragma once

#include "supervisor/files/protection.h"

/* Protects hooks, configuration and redirections of the repository whose work tree is `tree`. */
void git_layout_protect(struct protection *protection, const char *tree);

/*
 * For a linked worktree or a submodule: the git folder outside `tree` that commits are written
 * to. A .git file may come from anywhere, so it counts only if that folder points back here.
 */
bool git_layout_outside_folder(const char *tree, char *folder);
