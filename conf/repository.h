/*
 * Finds the git repositories around the working directory. Only the presence and the owner of each
 * `.git` count, never its content: a workload can damage that, and must not be able to make the
 * next run choose a wider workspace or skip a repository's settings.
 */
#pragma once

#include "base/path.h"

/* Each is the working directory itself if there is no such repository. */
struct repository_roots {
    char nearest[PATH_MAX];   /* only if it is safe to make writable */
    char outermost[PATH_MAX]; /* below the home folder */
};

/* `directory` and `home` are free of symlinks; `home` may be empty. */
void repository_find_roots(const char *directory, const char *home, struct repository_roots *roots);
