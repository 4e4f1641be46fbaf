/*
 * The look around after a run. Repositories that it made lose their hooks and whatever else in
 * their configuration could run a program, since a plain `git status` outside would run that.
 * Protected names that it made further down, and changes under --unprotect, are listed.
 */
#pragma once

#include "files/protection.h"
#include "files/quarantine.h"

struct sweep {
    const struct protection *protection;
    const struct strings *trees; /* all that is swept */
    struct quarantine *quarantine;
    struct timespec since;
    bool quiet;
    size_t listed;
};

void sweep_tree(struct sweep *sweep, const char *tree);

/* Lists what has changed at or below a path that --unprotect named. */
void sweep_list_changes(struct sweep *sweep, const char *path, bool existed);

/* Says how much was left unlisted. */
void sweep_finish(const struct sweep *sweep);
