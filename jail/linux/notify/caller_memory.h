/* Reads the memory of a thread that waits in a reported call. `thread` is as the host sees it. */
#pragma once

#include "base/list.h"

#include <sys/types.h>

/* A read that runs into an unmapped page returns what came before it. */
size_t caller_memory_read(pid_t thread, uint64_t address, void *out, size_t size);

/* `path` holds PATH_MAX bytes. */
MUST_USE bool caller_memory_path(pid_t thread, uint64_t address, char *path);

/* An array like argv, up to the most that execve takes. Clear `list` either way. */
MUST_USE bool caller_memory_strings(pid_t thread, uint64_t address, struct strings *list);
