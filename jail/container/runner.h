/*
 * The process that runs the engine's client, which the confined supervisor cannot. It connects the
 * container's init to the supervisor, and outlives that to remove the container and its folder.
 *
 * A container does not depend on it to end: init exits when its channel closes, and the engine has
 * been told to remove what has exited.
 */
#pragma once

#include "base/self_exec.h"

#define RUNNER_ENTRY_WORD "--run-container"

enum runner_fd {
    /* Brings the orders, and the terminal's input and output. Its end means the jail's. */
    RUNNER_SUPERVISOR = SELF_EXEC_FIRST_FD,
    RUNNER_CHANNEL, /* these two are for init */
    RUNNER_PLAN,
    RUNNER_LOCK, /* of the run's folder */
    RUNNER_FDS_END,
};

/* In the run's folder: what the container sees as CONTAINER_ENTRY_FOLDER. */
#define RUNNER_ENTRY_FOLDER "entry"

/* What the binary does when it is started with RUNNER_ENTRY_WORD. */
_Noreturn void runner_main(void);
