/*
 * Prepares the jail's mounts for mount namespaces below it.
 *
 * Such a namespace starts with a copy of every mount, which the kernel locks in place. But it can
 * pivot away from the whole tree, and keep a descriptor of a folder. A name is safe from rename and
 * unlink only while it is a mount point in the caller's own namespace. So the jail's root becomes a
 * copy on top of the tree. The tree below is copied into each namespace too, where no path and no
 * pivot reaches it.
 *
 * The copy is shared, so that covers and held files that are mounted later show in those
 * namespaces.
 */
#pragma once

#include "base/error.h"

/* From inside the finished tree. Enters `directory` anew. */
MUST_USE bool nested_root_enter(const char *directory, struct error *err);
