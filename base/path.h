/* Absolute paths, as text, and the folders they name. */
#pragma once

#include "base/error.h"
#include "base/list.h"

#include <limits.h>
#include <sys/types.h>
#include <time.h>

/* Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
bool path_is_within(const char *path, const char *folder);

bool path_is_within_any(const char *path, const struct strings *folders);

/* The part of `path` below `folder`, "." for the folder itself, or else all of it. */
const char *path_relative_to(const char *path, const char *folder);

/* Removes ".", ".." and doubled slashes, without looking at any file. */
void path_normalise(char *path);

const char *path_basename(const char *path);

/* Cuts off the last component. False, and no change, at the root. */
bool path_to_parent(char *path);

/* Writes folder/name into PATH_MAX bytes. False, with ENAMETOOLONG, if it does not fit. */
MUST_USE bool path_join(char *out, const char *folder, const char *name);

MUST_USE bool path_append(char *path, const char *name);

/*
 * Like realpath, but adds each symlink that it follows to `links`, unless that is NULL. On
 * failure `real` is still filled in: for EACCES up to the entry that cannot be examined, and
 * otherwise with the missing rest appended.
 */
bool path_resolve(const char *path, char *real, struct strings *links);

/* Looks for a program in $PATH. */
MUST_USE bool path_find_program(const char *name, char *out);

/* For the times of files. */
bool time_is_before(struct timespec a, struct timespec b);

/* For deadlines. */
int64_t time_monotonic_ms(void);

/* Makes a folder and any missing parents. */
MUST_USE bool path_make_folders(const char *path, mode_t mode, struct error *err);
