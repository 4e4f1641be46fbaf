/* Reading and removing folders by descriptor, never through a symlink. Failure leaves errno set. */
#pragma once

#include "base/compiler.h"

#include <dirent.h>

struct folder_entry {
    const char *name; /* valid until the next entry is read */
    unsigned type;    /* a DT_ constant */
};

MUST_USE DIR *folder_open(int dir, const char *name);

/* Skips "." and "..". False at the end, and for a NULL folder. */
bool folder_next(DIR *folder, struct folder_entry *entry);

void folder_close(DIR **folder);

#define AUTO_FOLDER __attribute__((cleanup(folder_close)))

/* Opens the folder that holds `path`, relative to `dir`, refusing every symlink on the way. */
MUST_USE int folder_open_parent(int dir, const char *path);

/* Opens a regular file for reading in the same way. Anything else fails with EINVAL or ELOOP. */
MUST_USE int folder_open_file(int dir, const char *path);

/* Removes a file or a whole tree, whatever its modes. True if there was nothing. */
MUST_USE bool folder_remove_tree(int dir, const char *name);
