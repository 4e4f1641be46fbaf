/*
 * Makes two kinds of mount call for a process in a namespace below the jail's.
 *
 * A new file system must be of a harmless type: cgroup would give the limits away and reach
 * processes outside, and overlay writes files without a call that names them. The type is in
 * memory, so as in socket_guard.h the call is made with a copy. And a mount that is to become
 * private becomes a slave instead, which differs only in that the jail's later covers still reach
 * it.
 */
#pragma once

#include "jail/linux/init/socket_caller.h"

/* For the flags of a mount call. The other calls only rearrange what the caller has. */
bool nested_mounts_needs_init(uint64_t flags);

/* Returns 0, or a negative errno. */
long nested_mounts_perform(const struct caller *caller);
