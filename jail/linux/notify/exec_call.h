/*
 * Reads which program a reported execve or execveat would start. Another thread of the caller can
 * change the path and the arguments after they were read.
 */
#pragma once

#include "base/path.h"

#include <linux/seccomp.h>
#include <sys/stat.h>

struct exec_call {
    const struct seccomp_notif *request; /* its `pid` is the calling thread, as the host sees it */
    enum {
        EXEC_FOUND,   /* a regular file with an execute bit */
        EXEC_FAILS,   /* with `error`, as most tries of a search of PATH do */
        EXEC_UNKNOWN, /* the caller's memory or directory cannot be read */
    } outcome;
    int error;
    int process, root; /* the caller's folder in /proc, and its root; with O_PATH */

    /* Only with EXEC_FOUND. For a script, these describe the script and not its interpreter. */
    char given[PATH_MAX]; /* as the caller named it; empty if by a descriptor */
    char path[PATH_MAX];  /* as the jail sees it, without symlinks */
    int file;             /* with O_PATH */
    struct stat status;

    /* Read by exec_call_arguments. */
    struct strings arguments;
    bool has_arguments;
};

/* Clear the result. */
void exec_call_read(struct exec_call *call, const struct seccomp_notif *request);

/* With the name that the program is given first. NULL if they cannot be read. */
const struct strings *exec_call_arguments(struct exec_call *call);

MUST_USE bool exec_call_environment(const struct exec_call *call, struct strings *environment);

void exec_call_clear(struct exec_call *call);
