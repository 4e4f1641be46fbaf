/*
 * The workload's process. sandbox-exec starts sandy-net again, which checks that it is confined,
 * reports that, and waits to be released before it becomes the command. So a profile that does not
 * load is told from a command that fails, and one that confines nothing runs nothing.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"

#include <sys/types.h>

/* A zeroed one has not started. It leads a process group. */
struct workload {
    pid_t pid, watchdog;
    int channel, supervisor_pipe;
};

/* Finish it also after a failure. */
MUST_USE bool workload_start(struct workload *workload, const char *profile, const char *program,
                             char *const *command, const struct strings *environment,
                             struct error *err);

MUST_USE bool workload_await(struct workload *workload, struct error *err);

/* Until its release: has it try to open the profile, which Seatbelt refuses and logs. */
MUST_USE bool workload_cause_denial(struct workload *workload);

MUST_USE bool workload_release(struct workload *workload);

/* Kills its process group, and reaps. */
void workload_finish(struct workload *workload);
