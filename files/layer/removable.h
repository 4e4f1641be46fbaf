/*
 * Keeps the state folder removable by `rm -rf`, which cannot empty a folder that its owner may not
 * write. Overlay mounts make such folders, and so do workloads: Go's module cache is read-only.
 */
#pragma once

/* Gives the owner all rights to a folder and those below it, if it can. Follows no symlink. */
void removable_make(int parent, const char *name);
