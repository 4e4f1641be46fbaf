/* The one way to write a configuration or state file, so that it is never seen or left in part. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/*
 * Writes a temporary file in `dir`, syncs it, and renames it to `name`. A file that exists keeps
 * its mode and group; a new one gets `mode`, less the umask. On failure the old file is unchanged
 * and errno is set, to ELOOP if `name` is a symlink.
 */
MUST_USE bool atomic_file_write(int dir, const char *name, mode_t mode, struct span content);

/* The same for an absolute path. Symlinks stay, and the file that they lead to is replaced. */
MUST_USE bool atomic_file_write_path(const char *path, mode_t mode, struct span content);
