/*
 * Starts this program anew as one of its helper processes. Unlike a fork, that process holds
 * nothing of this one: no memory, no arguments, and no variables but TZ and those of the loader.
 */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

enum {
    SELF_EXEC_FIRST_FD = 3, /* a helper finds its descriptors from here on */
    SELF_EXEC_MOST_VARIABLES = 8,
};

/* Fills in the helper's environment, and NULL behind it. */
void self_exec_environment(char *variables[SELF_EXEC_MOST_VARIABLES]);

/*
 * `word` becomes its only argument. It shares standard error, and all its signals are blocked.
 * Returns -1 with errno set on failure.
 */
MUST_USE pid_t self_exec_spawn(const char *word, const int *fds, size_t count);
