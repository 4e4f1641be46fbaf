/* Takes from a git folder what the jail wrote there that could make git run a program outside. */
#pragma once

#include "files/sweep/entry.h"

/* `dir` is the git folder. An incomplete one lacks HEAD or more. */
void sweep_repository(struct sweep *sweep, int dir, const char *path, bool is_complete);

/* For a .git or commondir in `folder` that is no folder itself. */
void sweep_redirection(struct sweep *sweep, int dir, const char *folder, const char *name);
