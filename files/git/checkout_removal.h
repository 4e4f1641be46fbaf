/*
 * Lets git or rm in the jail remove a whole submodule, linked worktree or repository that lies in a
 * writable tree. They remove one name after another, and the protected ones must not go unless all
 * do. So those calls only seem to succeed, until the last, which removes the top with all that is
 * left. Git's own files there are then no longer protected, and are swept like a new repository's.
 */
#pragma once

#include "files/file_plan.h"
#include "files/held/view.h"
#include "files/sweep/quarantine.h"

/* For the thread that hears the jail's calls. Set the pointers in a zeroed one. */
struct checkout_removal {
    const struct file_plan *files;
    const struct held_view *view;
    struct quarantine *quarantine;
    struct strings removed;
};

/* The program that makes the call. */
struct remover {
    char directory[PATH_MAX];
    bool is_git, removes_worktree;
    struct strings operands; /* of rm, as absolute paths */
};

enum checkout_answer {
    CHECKOUT_UNCONCERNED,
    CHECKOUT_REMOVED,
    CHECKOUT_IN_USE, /* the path belongs to a worktree that is still there */
};

/* A quick test, before the caller is examined. */
bool checkout_removal_may_concern(const struct file_plan *files, const char *path);

MUST_USE enum checkout_answer checkout_removal_answer(struct checkout_removal *removal,
                                                      const struct remover *remover,
                                                      const char *path);

/* Whether a path of the launch is now in a folder that was made `since`, and so has no mount. */
bool checkout_removal_is_in_new_folder(const char *path, struct timespec since);

/* Whether it is one of the files that tie a checkout to its repository. */
bool checkout_removal_is_link_file(const char *path);
