/*
 * In the file guard: hears execve and execveat, and reads which program a call would start. Another
 * thread of the caller can change the path and the arguments after they were read.
 */
#pragma once

#include "files/violations.h"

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

    /* Only with EXEC_FOUND. For a script, these describe the script and not its interpreter. */
    char given[PATH_MAX]; /* as the caller named it; empty if by a descriptor */
    char path[PATH_MAX];  /* as the jail sees it, without symlinks */
    int file;             /* with O_PATH */
    struct stat status;

    /* Read by exec_call_arguments. */
    struct strings arguments;
    bool has_arguments;
};

/* With the name that the program is given first. NULL if they cannot be read. */
const struct strings *exec_call_arguments(struct exec_call *call);

/* For the one thread that reads the listener. */
struct exec_calls {
    struct violations *violations;
};

/* False if the call is of another kind, and so still needs an answer. */
MUST_USE bool exec_calls_answer(struct exec_calls *calls, int listener,
                                const struct seccomp_notif *request);
