/*
 * With --allow-namespaces, a process can have a root and mounts of its own, or a descriptor from
 * one that has. This finds out what the jail calls the file that such a process names. It follows
 * the path in the process's own tree, and takes only a path of the jail that leads to the same
 * inode.
 */
#pragma once

#include "base/buffer.h"
#include "base/path.h"

/* For one thread. Set the first two in a zeroed one. */
struct nested_paths {
    int jail_root;              /* borrowed */
    const char *project_folder; /* whose placeholders are not followed */
    struct buffer jail_mounts;
    char last_seen[PATH_MAX], last_in_jail[PATH_MAX]; /* the two names of a folder, as a guess */
};

/* One name of a call. */
struct nested_name {
    pid_t thread;
    int folder;          /* the thread's descriptor where a relative path starts, or AT_FDCWD */
    char path[PATH_MAX]; /* empty for that descriptor itself */
    bool follow;
};

enum nested_place {
    NESTED_UNKNOWN,
    NESTED_APART,   /* on a file system of the namespace's own, or behind its own read-only mount */
    NESTED_COVERED, /* the jail has a mount over it, or it has just been moved */
    NESTED_IN_JAIL,
};

/* For the last two, `path` gets the jail's path, which has no symlink on the way. */
enum nested_place nested_paths_translate(struct nested_paths *paths, const struct nested_name *name,
                                         char *path);

/* Whether the name leads to just what the jail has at `path` now, so with the same mount on it. */
bool nested_paths_agree(const struct nested_paths *paths, const struct nested_name *name,
                        const char *path);

void nested_paths_clear(struct nested_paths *paths);
