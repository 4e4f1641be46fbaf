/* Matches a path, which need not exist, against a glob as the path options take it. */
#pragma once

#include "base/compiler.h"

/* The length of the shortest start of `path` that matches `glob` below `folder`, or 0. */
size_t path_glob_match(const char *folder, const char *glob, const char *path);
