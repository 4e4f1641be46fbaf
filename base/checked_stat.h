/*
 * Looking at files, for code that takes a failure to mean that nothing is there. A shortage or an
 * I/O error does not mean that, so it is remembered, for each thread. Whoever needs the whole
 * picture asks at the end. base/folder.h, file_read and path_resolve take part too.
 */
#pragma once

#include "base/error.h"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Like the calls that they are named after. */
int checked_access(const char *path, int mode);
int checked_access_at(int dir, const char *name, int mode);
int checked_stat(const char *path, struct stat *status);
int checked_lstat(const char *path, struct stat *status);
int checked_lstat_at(int dir, const char *name, struct stat *status);
char *checked_realpath(const char *path, char *real);
ssize_t checked_readlink(const char *path, char *target, size_t size);
DIR *checked_opendir(const char *path);

bool checked_is_folder(const char *path);

/* Returns `succeeded`. Otherwise errno says why not. */
bool checked_note(bool succeeded);

enum checked_scope {
    CHECKED_EXCEPT_DEAD_MOUNTS, /* such as a stale NFS share, which the jail cannot use either */
    CHECKED_EVERYWHERE,
};

void checked_begin(enum checked_scope wanted);

/* Whether each look since checked_begin got an answer. */
MUST_USE bool checked_all_answered(struct error *err);

/* The same for a few looks among others, with a count from before them. Failure sets errno. */
unsigned checked_count(void);
MUST_USE bool checked_answered_since(unsigned count);
