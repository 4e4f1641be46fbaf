/*
 * Hears of each call that would change a file, by seccomp notification, to log those that are
 * denied and to refuse protected names that do not exist yet. It is no barrier: a path can change
 * after it was read. It has a thread of its own, because the caller waits for every answer.
 */
#pragma once

#include "base/thread.h"
#include "supervisor/files/violations.h"
#include "supervisor/linux/owners.h"

/* A zeroed one has not started. */
struct witness {
    int listener, root; /* borrowed */
    const struct owners *owners;
    struct violations violations;
    uint64_t calls;
    bool running;
    pthread_t thread;
};

/* Set the fields above `calls` first. */
MUST_USE bool witness_start(struct witness *witness, struct error *err);

/* Once the jail is gone. False if it is certain that no file was changed. */
bool witness_finish(struct witness *witness);
