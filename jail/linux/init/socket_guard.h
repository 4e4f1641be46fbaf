/*
 * Keeps the workload from the host's Unix sockets where Landlock cannot (before ABI 9).
 *
 * A seccomp filter reports each call that can name an address. Checking such a call and letting it
 * continue would be a race: another thread can replace the descriptor, and any process that shares
 * memory can rewrite the address. So threads of init copy both, open the path, decide on the opened
 * file, and make the call themselves. A call continues only if its socket cannot reach a path and
 * nothing can replace that socket. bind always continues, and tells which files are the jail's own.
 */
#pragma once

#include "files/view.h"

enum {
    SOCKET_GUARD_IDLE_THREADS = 3 /* blocked calls take more */
};

/* In an inner init: drops what it has inherited of the guard around it, whose threads it lacks. */
void socket_guard_forget(void);

/* Once init is confined, but still has its capabilities. */
MUST_USE bool socket_guard_prepare(const struct view *view, int init_channel, struct error *err);

/* Loads the reporting filter in this thread, and hands its listener to the supervisor. */
MUST_USE bool socket_guard_start(struct error *err);
