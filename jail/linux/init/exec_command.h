/*
 * `sandy-net exec`: a further command in a running jail. The caller's control connection is handed
 * to init, which forks a process to serve it, so the command inherits init's confinement.
 */
#pragma once

#include "jail/linux/init/plan.h"

/*
 * The caller sends four descriptors: its streams, and a file with its working directory and the
 * command, each ending in NUL. After that it sends signal numbers, and gets the exit status.
 */
enum {
    EXEC_STREAM_CLOSED = -1, /* in the place of its number, which each descriptor comes with */
    EXEC_REQUEST_FILE = STANDARD_STREAMS,
    EXEC_REQUEST_DESCRIPTORS,
};

/* In init. Does not take over `caller`. */
void exec_command_serve(const struct init_plan *plan, int channel, int caller);
