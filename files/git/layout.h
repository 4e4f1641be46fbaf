/* Where a git repository keeps what can make git run a program. */
#pragma once

#include "files/protection.h"

/* Git knows a repository by what it holds, whatever its name. These are the signs of a name. */
enum {
    GIT_SIGNS_OF_STORE = 3,      /* objects and refs, here or where commondir says */
    GIT_SIGNS_OF_REPOSITORY = 7, /* and HEAD */
};
unsigned git_layout_sign(const char *name);

/* Where a .git or commondir entry in `folder` sends git. False if that cannot be told. */
bool git_layout_redirection(const char *folder, const char *name, char *target);

/* What core.worktree says, as for a submodule. */
bool git_layout_work_tree(const char *git_folder, char *tree);

void git_layout_protect_bare(struct protection *protection, const char *git_folder);

/* Protects hooks, configuration and redirections of the repository whose work tree is `tree`. */
void git_layout_protect(struct protection *protection, const char *tree);

/*
 * For a linked worktree or a submodule: the git folder outside `tree` that commits are written
 * to. A .git file may come from anywhere, so it counts only if that folder points back here.
 */
bool git_layout_outside_folder(const char *tree, char *folder);
