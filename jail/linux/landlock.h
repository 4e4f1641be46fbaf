/* The calls of Landlock, on kernels that have it. Failure leaves errno set. */
#pragma once

#include "base/compiler.h"

/* The interface versions that brought what is used here. */
enum {
    LANDLOCK_WITH_RENAMES = 2, /* before it, rules would forbid every move between folders */
    LANDLOCK_WITH_TRUNCATE = 3,
    LANDLOCK_WITH_SCOPES = 6,
    LANDLOCK_WITH_SOCKETS = 9,
};

/* From linux/landlock.h, which on the oldest systems that build this knows only version 1. */
enum {
    ACCESS_EXECUTE = 1 << 0,
    ACCESS_WRITE_FILE = 1 << 1,
    ACCESS_READ_FILE = 1 << 2,
    ACCESS_LIST_FOLDER = 1 << 3,
    ACCESS_REMOVE_FOLDER = 1 << 4,
    ACCESS_REMOVE_FILE = 1 << 5,
    ACCESS_MOVE = 1 << 13,
    ACCESS_CHANGE_FOLDER = 0x3ff0, /* remove, make anything, and move between folders */
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_HOST_SOCKET = 1 << 16, /* sockets made inside the jail need no right */

    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1,
};

/* The kernel's version of the interface; 0 if it has none. */
int landlock_version(void);

struct landlock {
    int ruleset;
    uint64_t denied; /* except where a rule allows it */
};

/* Leaves out the rights and scopes that this kernel does not know. */
MUST_USE bool landlock_begin(struct landlock *rules, uint64_t denied, uint64_t scopes);

/* For the file at `fd`, or for all below the folder there. */
MUST_USE bool landlock_allow(const struct landlock *rules, int fd, uint64_t rights);

/* On the calling thread, and all that it starts later. */
MUST_USE bool landlock_enforce(const struct landlock *rules);
