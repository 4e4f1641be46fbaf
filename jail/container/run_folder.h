/*
 * A folder in the project's state that holds what a container has of its own: /tmp, the home, the
 * covers of hidden files, and init. It has the container's name, and is locked while in use.
 */
#pragma once

#include "base/path.h"

/* Returns the lock, or -1. `path` holds PATH_MAX bytes, and gets no symlink. */
MUST_USE int run_folder_make(const char *project_folder, char *path, struct error *err);

/* Calls `remove_container` with the name of each unlocked folder beside `own`, and removes that. */
void run_folder_sweep(const char *own, void (*remove_container)(void *context, const char *name),
                      void *context);

void run_folder_remove(const char *path);
