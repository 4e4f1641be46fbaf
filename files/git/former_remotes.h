/*
 * Git takes the name of a remote that it does not know for a path. So once a jail has removed a
 * remote, no jail may make that path: a `git push origin` outside would run the hooks there. The
 * file former-remotes in the state directory has those paths, for all projects, each between NULs.
 */
#pragma once

#include "files/file_plan.h"

/* For a remote of that git configuration. False if its removal must not reach the host. */
MUST_USE bool former_remotes_add(const struct project *project, const char *config,
                                 const char *name);

/* Locks those that lie in a writable tree, unless the user has made something there. */
MUST_USE bool former_remotes_protect(struct file_plan *files, struct error *err);
