/* Where the user, the project and sandy-net's own state are. */
#pragma once

#include "base/path.h"

struct project {
    char workspace[PATH_MAX]; /* the working directory, without symlinks */
    char home[PATH_MAX];      /* empty if the user has none */
    char state[PATH_MAX];     /* $SANDY_HOME, or ~/.sandy */
    char folder[PATH_MAX];    /* STATE/sandboxes/NAME-HASH: what is kept for this project */
};

/* Only works the paths out; makes no folder. */
MUST_USE bool project_locate(struct project *project, struct error *err);

/* NAME-HASH for a workspace. Stored state is found by it, so it must never change. */
void project_name(const char *workspace, char out[NAME_MAX]);

/* Makes a path that the user gave absolute: ~ is the home folder, and the rest is relative. */
MUST_USE bool project_absolute_path(const struct project *project, const char *given, char *path,
                                    struct error *err);

/*
 * Fails if the path passes a symlink that leads out of the workspace or of one of `trees`. A
 * workload could have planted that link, to have a later run open something else.
 */
MUST_USE bool project_check_links(const struct project *project, const char *path,
                                  const struct strings *trees, struct error *err);
