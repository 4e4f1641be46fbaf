/* What commits have at a path. Ids are checked at every step, so the answers cannot be forged. */
#pragma once

#include "base/list.h"
#include "files/git/objects.h"

/* A file as a tree or the index lists it. */
struct git_file {
    unsigned mode; /* 0100644, 0100755 or 0120000; 0 for no file */
    struct git_id id;
};

/* In these, `tips` holds the ids of commits or tags, and `path` is relative to the work tree. */

/* Whether one of the tips, or of their nearer ancestors, has that file at `path`. */
bool git_history_has(struct git_objects *objects, const struct strings *tips, const char *path,
                     const struct git_file *file);

bool git_commit_lacks(struct git_objects *objects, const struct git_id *commit, const char *path);

/* Whether `head` goes back to a commit of that history through none that has anything at `path`. */
bool git_history_lacks(struct git_objects *objects, const struct strings *tips, const char *path,
                       const struct git_id *head);
