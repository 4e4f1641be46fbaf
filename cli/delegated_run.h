/* `sandy-net run` in a jail with --delegate: that jail's supervisor starts a stricter one. */
#pragma once

#include "cli/commands.h"

/* -1 unless this process is in such a jail. */
MUST_USE int delegated_run_connect(void);

/* Takes over the connection, and returns the exit status. */
int delegated_run(struct invocation *invocation, int supervisor);

/* After `run` has failed: names --delegate if this process is in a jail without it. */
void delegated_run_advise(void);
