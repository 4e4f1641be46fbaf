/*
 * Answers the workload's calls on held paths. Most go ahead once the copy is mounted. Those that
 * the mount itself would fail, such as removing or replacing it, are carried out here.
 */
#pragma once

#include "files/held/run.h"
#include "files/violations.h"
#include "jail/linux/writing_calls.h"

struct held_call {
    enum writing_kind kind;
    uint64_t flags; /* of open, unlinkat or renameat2 */
    mode_t mode;    /* of what it creates, with the type, less the umask; 0 if it cannot be held */
    bool is_from_git;
    const struct attempt *names[2]; /* NULL for one that the call cannot change */
};

struct held_answer {
    enum {
        HELD_CONTINUE,
        HELD_RETURN,  /* with `error`, or 0 */
        HELD_OPENED,  /* `fd` is the result */
        HELD_REFUSED, /* the path stays locked, because of `error` */
    } kind;
    int error, fd;
};

struct held_answer held_calls_answer(struct held_run *run, const struct held_call *call);
