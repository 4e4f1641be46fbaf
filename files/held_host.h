/*
 * The host's side of a held path. A mount can neither add a name nor take one away, so while jails
 * run the host may have a placeholder to mount on, or lack a tracked file that the jail has
 * removed. Unless said otherwise, failure leaves errno set.
 *
 * The placeholder of a file is a symlink to the copy's `outside`. No one can write into a symlink
 * before it is covered, and programs outside read and write the host's version through it.
 */
#pragma once

#include "files/held_store.h"
#include "files/snapshot.h"

enum held_host {
    HOST_ABSENT,
    HOST_PLACEHOLDER,
    HOST_PRESENT,
};

enum held_host held_host_look(const struct held_copy *copy);

/* The same for code that has no copy open, and need not hold the lock. */
bool held_host_has_placeholder(const char *project_folder, const char *path);

/* The host's version, wherever it is just now. */
MUST_USE bool held_host_read(const struct held_copy *copy, struct snapshot *host);
uint64_t held_host_stamp(const struct held_copy *copy);

MUST_USE bool held_host_add_placeholder(const struct held_copy *copy, bool is_folder);
MUST_USE bool held_host_remove_placeholder(const struct held_copy *copy);

/* Moves the host's file, whose content is `file`, to `outside`. */
MUST_USE bool held_host_take_away(const struct held_copy *copy, const struct snapshot_item *file);

/* Undoes all of the above. */
MUST_USE bool held_host_restore(const struct held_copy *copy);
