/* Absolute paths, as text, and the folders they name. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

/* Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
bool path_is_within(const char *path, const char *folder);

const char *path_basename(const char *path);

/* Cuts off the last component. False, and no change, at the root. */
bool path_to_parent(char *path);

/* Writes folder/name into PATH_MAX bytes. False, with ENAMETOOLONG, if it does not fit. */
MUST_USE bool path_join(char *out, const char *folder, const char *name);

/* Makes a folder and any missing parents. */
MUST_USE bool path_make_folders(const char *path, mode_t mode, struct error *err);
