/*
 * Job control. The jail has a process group of its own, or kill(0, ...) in there would reach the
 * rest of the user's pipeline. So the supervisor stands in for it: it passes signals on, lends
 * the jail the terminal, and stops when the workload stops.
 */
#pragma once

#include "base/error.h"
#include "proxy/io/timer.h"

#include <signal.h>

struct job {
    int channel;
    int terminal; /* the controlling one, or -1 */
    int signals;  /* a signalfd */
    struct waker reload;
    sigset_t user_mask;
    pid_t jail_group;
    pid_t foreground; /* the group in the jail that last had the terminal */
    bool jail_wants_terminal, terminal_is_lent;
    bool stop_was_asked_for; /* from outside */
    bool stop_is_for_all;    /* the terminal sent it, and meant the user's whole job */
    bool was_continued;      /* for wanting the terminal, so the report of that stop is stale */
    bool saw_interrupt;
};

void job_open(struct job *job);

/* From here on signals go to the jail. Call just before the launch. */
MUST_USE bool job_begin(struct job *job, int channel, pid_t init, struct error *err);

/* Call when `signals` is readable. */
void job_pass_signals(struct job *job);

/* What init reports. */
void job_on_terminal_signal(struct job *job, int number);
bool job_on_terminal_wanted(struct job *job);
void job_on_stop(struct job *job, int number);

/* Once the jail is empty: takes the terminal back. Signals stay blocked. */
void job_close(struct job *job);

/* If so, call job_close only once init has been reaped, since its group may have the terminal. */
bool job_may_have_lost_terminal(const struct job *job);
