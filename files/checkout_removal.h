/*
 * Lets git in the jail remove a whole submodule or linked worktree that lies in a writable tree.
 * Git removes one name after another, and the protected ones must not go unless all do. So those
 * calls only seem to succeed, until the last, which removes the top with all that is left.
 */
#pragma once

#include "files/file_plan.h"
#include "files/quarantine.h"

/* The git that makes the call. */
struct removing_git {
    char directory[PATH_MAX];
    bool removes_worktree; /* by its arguments */
};

enum checkout_answer {
    CHECKOUT_UNCONCERNED,
    CHECKOUT_REMOVED,
    CHECKOUT_IN_USE, /* the path belongs to a worktree that is still there */
};

/* A quick test, before the caller is examined. */
bool checkout_removal_may_concern(const struct file_plan *files, const char *path);

MUST_USE enum checkout_answer checkout_removal_answer(const struct file_plan *files,
                                                      struct quarantine *quarantine,
                                                      const struct removing_git *git,
                                                      const char *path);

/* Whether a path of the launch is now in a folder that was made `since`, and so has no mount. */
bool checkout_removal_is_in_new_folder(const char *path, struct timespec since);

/* Whether it is one of the files that tie a checkout to its repository. */
bool checkout_removal_is_link_file(const char *path);
