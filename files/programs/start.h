/* Reads which further file the kernel opens to start a program. */
#pragma once

#include "base/path.h"

enum {
    PROGRAM_START_SIZE = 256 /* the kernel reads no more of a script's first line */
};

struct program_start {
    enum {
        START_ALONE, /* a static program, or no program at all */
        START_SCRIPT,
        START_LOADER, /* a dynamically linked program */
    } kind;
    char path[PROGRAM_START_SIZE];     /* of the interpreter or the loader */
    char argument[PROGRAM_START_SIZE]; /* the rest of a script's first line */
};

/* `fd` is open for reading, or negative. */
struct program_start program_start_read(int fd);

/* For `#!/usr/bin/env NAME`: writes NAME into PROGRAM_START_SIZE bytes. */
MUST_USE bool program_start_goes_through_env(const struct program_start *start, char *name);

/*
 * Changes a copy of a dynamic loader so that it still loads programs, but is none itself. It gets a
 * header that names a loader of its own, with a path of no bytes. The kernel reads that header only
 * from the file that execve names, and then fails with ENOEXEC. Failure leaves errno set.
 */
MUST_USE bool program_start_disable(int fd);

bool program_start_is_disabled(int fd);
