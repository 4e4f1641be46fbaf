/*
 * Hears of each call that would change a file, by seccomp notification, to log those that are
 * denied and to refuse protected names that do not exist yet. It is no barrier: a path can change
 * after it was read. It has a thread of its own, because the caller waits for every answer.
 */
#pragma once

#include "base/thread.h"
#include "files/violations.h"
#include "jail/linux/init/socket_owner.h"

/* A zeroed one has not started. */
struct write_notify {
    int listener, root; /* borrowed */
    const struct owners *owners;
    struct violations violations;
    uint64_t calls;
    bool running;
    pthread_t thread;
};

/* Set the fields above `calls` first. */
MUST_USE bool write_notify_start(struct write_notify *notify, struct error *err);

/* Once the jail is gone. False if it is certain that no file was changed. */
bool write_notify_finish(struct write_notify *notify);
