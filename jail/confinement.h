/* How a back end limits the two processes outside the jail. docs/architecture.md has the reasons.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* What the supervisor may use besides the system's own files. */
struct supervisor_access {
    const char *home;           /* never readable as a whole; may be empty */
    const char *control_folder; /* where it may remove its socket, or NULL */
    struct strings readable;
};

/*
 * A system call that is not on a process's list fails with ENOSYS. The other process gives that
 * answer, since one that could answer for itself could also let the call through.
 */
struct unlisted_calls {
    int peer;    /* a socket to the other process */
    int reports; /* a pipe that gets a struct unlisted_call, once for each kind of call */
};

struct unlisted_call {
    char process[16], name[32];
};

/* Both take over the descriptors, and are for good. No other thread may exist. */
MUST_USE bool confine_supervisor(const struct supervisor_access *access,
                                 struct unlisted_calls calls, struct error *err);
MUST_USE bool confine_file_guard(struct unlisted_calls calls, struct error *err);
