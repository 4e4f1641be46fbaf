/* Where the user, the project and sandy-net's own state are. */
#pragma once

#include "base/path.h"

/* All paths are free of symlinks. `outermost` holds `workspace`, which holds `directory`. */
struct project {
    char directory[PATH_MAX]; /* the working directory, where a command starts */
    char workspace[PATH_MAX]; /* the root of its repository, or the directory itself */
    char outermost[PATH_MAX]; /* each .sandy from here down to `directory` applies */
    char home[PATH_MAX];      /* empty if the user has none */
    char state[PATH_MAX];     /* $SANDY_HOME, or ~/.sandy */
    char folder[PATH_MAX];    /* STATE/sandboxes/NAME-HASH: what is kept for this project */

    /* What is kept from runs whose workspace was `directory`. At the root, the same as `folder`. */
    char directory_folder[PATH_MAX];
    bool has_directory_home;    /* its home layer is used, since it has content */
    bool has_directory_overlay; /* its overlay has changes, so the workspace is not the root */
};

/* Only works the paths out; makes no folder. `chosen` is the value of --workspace, or NULL. */
MUST_USE bool project_locate(struct project *project, const char *chosen, struct error *err);

/* NAME-HASH for a workspace. Stored state is found by it, so it must never change. */
void project_name(const char *workspace, char out[NAME_MAX]);

/* STATE/sandboxes/NAME-HASH for any folder. */
MUST_USE bool project_state_folder(const struct project *project, const char *workspace,
                                   char out[PATH_MAX]);

/* The file in a state folder that holds the path of its workspace, for `prune`. */
#define PROJECT_PATH_FILE "path"

/* Makes the state folder for `workspace`, with its PROJECT_PATH_FILE. */
MUST_USE bool project_make_state_folder(const struct project *project, const char *workspace,
                                        struct error *err);

/* The state folder that holds the home layers. */
static inline const char *project_home_layers(const struct project *project)
{
    return project->has_directory_home ? project->directory_folder : project->folder;
}

/* Steps through the folders from `outermost` down to `directory`. Start with an empty `folder`. */
bool project_next_folder(const struct project *project, char folder[PATH_MAX]);

/* Spells `name` in one of those folders as a path from the working directory: "../../name". */
MUST_USE bool project_relative_path(const struct project *project, const char *folder,
                                    const char *name, char out[PATH_MAX]);

/* Makes a path that the user gave absolute. It may start at ~ or at the working directory. */
MUST_USE bool project_absolute_path(const struct project *project, const char *given, char *path,
                                    struct error *err);

/*
 * Fails if the path passes a symlink that leads out of the workspace or of one of `trees`. A
 * workload could have planted that link, to have a later run open something else.
 */
MUST_USE bool project_check_links(const struct project *project, const char *path,
                                  const struct strings *trees, struct error *err);
