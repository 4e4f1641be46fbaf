/* Signals, the terminal and the time limit of a workload that leads its own process group. */
#pragma once

#include "jail/jail.h"

enum {
    JOB_SIGNALS = 10
};

/* A zeroed one has not begun. */
struct job {
    pid_t leader;
    int terminal; /* the controlling one, or -1 */
    uv_loop_t *loop;
    struct jail_events events;
    uv_signal_t *signals[JOB_SIGNALS];
    struct timer clock;
    bool has_ended, sent_term, timed_out, is_stopping;
    siginfo_t ending;
};

MUST_USE bool job_begin(struct job *job, pid_t leader, uv_loop_t *loop, struct jail_events events,
                        uint64_t timeout_ms, struct error *err);

/* Sends TERM, and KILL two seconds later. */
void job_stop(struct job *job);

/* Takes the terminal back. The leader is not reaped, so its number stays that of its group. */
struct jail_outcome job_end(struct job *job);
