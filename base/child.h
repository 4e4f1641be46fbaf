/* A short-lived child process that reports through a pipe. */
#pragma once

#include "base/compiler.h"

#include <signal.h>
#include <sys/types.h>

struct child {
    pid_t pid; /* 0 in the child itself */
    int pipe;  /* the child's end for writing, or the parent's for reading */
    struct sigaction user_action;
};

/* Returns in both processes. Failure leaves errno set. */
MUST_USE bool child_fork(struct child *child);

/* Closes the pipe and waits. True if the child exited with 0. */
bool child_finish(struct child *child);
