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
int look_access(const char *path, int mode);
int look_access_at(int dir, const char *name, int mode);
int look_stat(const char *path, struct stat *status);
int look_lstat(const char *path, struct stat *status);
int look_lstat_at(int dir, const char *name, struct stat *status);
char *look_realpath(const char *path, char *real);
ssize_t look_readlink(const char *path, char *target, size_t size);
DIR *look_opendir(const char *path);

bool look_is_folder(const char *path);

/* Returns `succeeded`. Otherwise errno says why not. */
bool look_note(bool succeeded);

enum look_rigour {
    LOOK_PAST_DEAD_MOUNTS, /* such as a stale NFS share, which the jail cannot use either */
    LOOK_AT_EVERYTHING,
};

void look_begin(enum look_rigour wanted);

/* Whether each look since look_begin got an answer. */
MUST_USE bool look_was_complete(struct error *err);
