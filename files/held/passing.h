/*
 * The held changes that reach the host by themselves: harmless git settings, and content that the
 * repository had at that path before any jail. Whatever cannot be shown to be either stays held.
 */
#pragma once

#include "audit/recorder.h"
#include "files/file_plan.h"
#include "files/held/index.h"
#include "files/held/sync.h"

struct held_passing {
    const struct file_plan *files;
    struct recorder log;
    bool is_alone; /* no jail runs, so a name on the host can be replaced without uncovering it */

    /* Only during a run, when the jail waits: what this index has may pass, after a short search.
     */
    const struct held_index *index;
    struct map *refused; /* what has been sought before */
};

/* `versions` is what held_sync gave, and is out of date if this returns true. */
bool held_passing_try(const struct held_passing *passing, const struct held_copy *copy,
                      const struct held_versions *versions);

/* Lets the host's present versions at a held path pass from now on, if git has them. */
void held_passing_remember(const struct held_store *store, const char *root);

/* Whether the repository above `path` could give this content back. */
bool held_passing_is_in_git(const char *path, const struct snapshot_item *file);

/* Whether it had this content at the top of the copy before any jail. */
bool held_passing_is_prior(const struct project *project, const struct held_copy *copy,
                           const struct snapshot_item *file);
