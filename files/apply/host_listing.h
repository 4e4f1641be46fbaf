/*
 * Which names a host folder held when a run started. A file's change time shows an edit during the
 * run, but not that it was removed, or that a folder above it was renamed. The listing does. It is
 * a set of hashed facts, eight bytes for each name, and takes no stat call for a file.
 */
#pragma once

#include "conf/project.h"
#include "files/apply/fingerprint.h"

#include <sys/types.h>
#include <time.h>

struct host_listing {
    struct timespec started; /* by the clock of file times; 0 in a listing that knows nothing */
    uint64_t *facts;
    size_t count;
};

/* Lists the workspace into a new file, which is open as `fd`. Failure leaves errno set, as below.
 */
MUST_USE bool host_listing_write(int fd, const struct project *project);

/* A missing or damaged file gives a listing that knows nothing. Clear it also after a failure. */
MUST_USE bool host_listing_read(struct host_listing *listing, int dir, const char *name);

/* Paths are relative, and "" is the listed folder itself. */
bool host_listing_had_name(const struct host_listing *listing, const char *path);
bool host_listing_had_folder(const struct host_listing *listing, struct span path, ino_t inode);
bool host_listing_had_mode(const struct host_listing *listing, const char *folder, mode_t mode);

/* Only for git's index, which a mere `git status` replaces. */
bool host_listing_had_content(const struct host_listing *listing, const char *path,
                              struct fingerprint content);

/* Whether a change time is from before the run. */
bool host_listing_is_later(const struct host_listing *listing, struct timespec time);

void host_listing_clear(struct host_listing *listing);
