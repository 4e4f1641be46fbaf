/*
 * A protected name that does not exist cannot be mounted over without leaving a placeholder. Its
 * creation is refused where the kernel reports calls. This catches what gets past that, during the
 * run and after it, and moves it aside unless the user made it.
 */
#pragma once

#include "files/file_plan.h"
#include "files/sweep/entry.h"

/* Set the first four fields, and the rest to zero. */
struct absent_names {
    const struct file_plan *files;
    struct open_trees *trees;
    struct sweep *sweep;
    int shared_events;    /* where init passes on those of its own watch; -1 if there is no init */
    struct map users_own; /* the files that were found to be the user's, by device and inode */
    struct strings kept;  /* their paths */
};

/* Watches until `stop` is readable, or returns at once if there is no name to watch for. */
void absent_names_watch_until(struct absent_names *absent_names, int stop);

/* Like project_settings_append, from any thread, so that the watch leaves the new .sandy alone. */
MUST_USE bool absent_names_add_own_rules(const struct project *project, struct span lines,
                                         struct error *err);

/* Once the jail is empty: checks again, and names what stays. */
void absent_names_finish(struct absent_names *absent_names);
