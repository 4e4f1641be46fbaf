/*
 * The host's side of a held path. A mount can neither add a name nor take one away, so while jails
 * run the host may have a placeholder to mount on, or lack a tracked file that the jail has
 * removed. Unless said otherwise, failure leaves errno set.
 *
 * The placeholder of a file is a symlink to the copy's `outside`. No one can write into a symlink
 * before it is covered, and programs outside read and write the host's version through it.
 */
#pragma once

#include "files/apply/snapshot.h"
#include "files/held/store.h"

enum held_host {
    HOST_ABSENT,
    HOST_PLACEHOLDER,
    HOST_PRESENT,
};

enum held_host held_host_look(const struct held_copy *copy);

/* Whether what `dir` has for the held path is a placeholder, or was placed. Needs no lock. */
bool held_host_is_own(const char *project_folder, const char *path, int dir);

/* See held/placing.h. The mark is for `name` in `dir`, which is about to be put in place. */
MUST_USE bool held_host_mark_placed(const struct held_copy *copy, int dir, const char *name);
bool held_host_is_placed(const struct held_copy *copy);
MUST_USE bool held_host_drop_spare(const struct held_copy *copy);

/* The host's version, wherever it is just now. */
MUST_USE bool held_host_read(const struct held_copy *copy, struct snapshot *host);
uint64_t held_host_stamp(const struct held_copy *copy);

MUST_USE bool held_host_add_placeholder(const struct held_copy *copy, bool is_folder);
MUST_USE bool held_host_remove_placeholder(const struct held_copy *copy);

/* With no jail running: removes the placeholder, and puts `outside` back. */
MUST_USE bool held_host_restore(const struct held_copy *copy);
