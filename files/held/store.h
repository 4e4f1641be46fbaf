/*
 * Where a project's held files are kept: in its state directory, under
 *
 *   held/jails       locked, shared, by every running jail
 *   held/unwatched   the same, by every one with --no-watch
 *   held/replaced/   versions that the host has had, which may therefore pass
 *   held/excludes/   see held/excludes.h
 *   held/NAME-HASH/  the copy of one held file or folder, which all jails of the project share:
 *     path           its absolute path; without this, the folder counts for nothing
 *     jail           the jail's version, which is mounted over the host's
 *     base           the host's version, as last seen
 *     outside        the host's version, while that cannot be in its place
 *     spare          a file that waits to be put in that place, or a symlink to one
 *     covers/        has a mark for each run that has a mount on it
 *     ...            the marks below
 *
 * A held change is a difference between `base` and `jail`. Unless they take an error, failure
 * leaves errno set.
 */
#pragma once

#include "base/list.h"
#include "conf/project.h"
#include "files/sweep/open_trees.h"

#define HELD_FOLDER "held"
#define HELD_EXCLUDES "excludes"
#define HELD_JAIL "jail"
#define HELD_BASE "base"
#define HELD_OUTSIDE "outside"
#define HELD_SPARE "spare"
#define HELD_SPARE_PREFIX "sandy-net-" /* of what that symlink leads to */
#define HELD_COVERS "covers"
#define HELD_PLACED "placed"           /* identifies what sandy-net has put on the host */
#define HELD_STAGED "staged"           /* see held/staged.h */
#define HELD_REMOVED "removed"         /* an empty `jail` stands for none */
#define HELD_PLACEHOLDER "placeholder" /* an empty folder on the host stands for none */
#define HELD_GIT_CONFIG "git-config"   /* it is merged by keys */
#define HELD_REPORTED "reported"       /* holds a digest of the changes that were last logged */
#define HELD_SEARCHED "searched"       /* the same, for those last sought in git's history */

struct held_store {
    const char *project_folder;
    int folder;                     /* -1 if the project has never had a store */
    const struct open_trees *trees; /* to find paths that the user has renamed; or NULL */
};

/* Before a run is planned. Makes the store, and returns the run's lock on it, or -1. */
MUST_USE int held_store_join(const char *project_folder, struct error *err);

/* After that, for --no-watch: no file leaves the host until the returned lock is closed. Or -1. */
MUST_USE int held_store_join_unwatched(const char *project_folder, struct error *err);

MUST_USE bool held_store_open(struct held_store *store, const char *project_folder,
                              struct error *err);
void held_store_close(struct held_store *store);

/* All that follows needs the lock, which is held briefly. */
MUST_USE bool held_store_lock(const struct held_store *store);
void held_store_unlock(const struct held_store *store);

/* Keeps jails from starting until the descriptor is closed. -1 if one is running. */
MUST_USE int held_store_exclude_jails(const struct held_store *store);

/* Such a jail could make a protected name anew, were that taken off the host. */
bool held_store_has_unwatched_jail(const struct held_store *store);

/* The paths that have a copy, sorted. */
MUST_USE bool held_store_list(const struct held_store *store, struct strings *roots);

struct held_copy {
    const struct held_store *store;
    const char *root, *name; /* its path, which is borrowed, and the last part of that */
    char key[NAME_MAX];
    int folder;
    int host;       /* the folder that holds it, or -1 if there is none */
    bool has_moved; /* that folder is no longer at its path */
};

/* A new copy is of nothing, until held_sync. Close it also after a failure. */
MUST_USE bool held_copy_open(struct held_copy *copy, const struct held_store *store,
                             const char *root, bool may_make);
void held_copy_close(struct held_copy *copy);

#define AUTO_HELD_COPY __attribute__((cleanup(held_copy_close)))

bool held_copy_has(const struct held_copy *copy, const char *name);
MUST_USE bool held_copy_mark(const struct held_copy *copy, const char *mark, bool is_set);

MUST_USE bool held_copy_delete(const struct held_copy *copy);

/* What a placeholder symlink at `root` points to. */
MUST_USE bool held_store_placeholder_target(const char *project_folder, const char *root,
                                            char *target);
bool held_store_is_placeholder(const char *project_folder, const char *path);
bool held_copy_has_placeholder_link(const struct held_copy *copy);
