/* What the parts of the sweep share: judging one entry of a folder, and telling the user. */
#pragma once

#include "files/protection.h"
#include "files/sweep/authorship.h"
#include "files/sweep/open_trees.h"
#include "files/sweep/quarantine.h"
#include "files/view.h"

/* Paths in here and in its functions are as they are now, but those of `protection`. */
struct sweep {
    const struct protection *protection;
    const struct open_trees *trees; /* all that is swept */
    struct authorship *authorship;  /* NULL if the jail wrote everything */
    struct quarantine *quarantine;
    struct timespec since;
    bool quiet;
    size_t listed;
    const struct view *view;                 /* of the jail, or NULL */
    struct strings work_trees, bare_folders; /* of the repositories found so far */
};

/* By the change time, which no program can set back. */
bool sweep_is_fresh(const struct sweep *sweep, int dir, const char *name);

/* Whether the launch has protected it. */
bool sweep_is_covered(const struct sweep *sweep, const char *path);

/* Whether the entry that `path` ends in has changed, and neither a mount nor --unprotect settles
 * it. */
bool sweep_is_suspect(const struct sweep *sweep, int dir, const char *path, bool all_fresh);

/* Whether the jail has moved a folder on the way to `path` into its place, with what that held. */
bool sweep_is_moved_in(const struct sweep *sweep, const char *path);

/*
 * Moves it aside, unless it is the user's; that is only named. `why` completes "moved aside, as".
 * True if it was moved.
 */
bool sweep_remove(struct sweep *sweep, int dir, const char *path, enum author author,
                  const char *why);

/* Logs a path, and shows the first few. */
void sweep_list(struct sweep *sweep, const char *op, const char *path, const char *what);

/* Says how much was left unlisted. */
void sweep_finish(const struct sweep *sweep);
