/*
 * Relays one standard stream through a pipe, on a thread: the user's descriptor is shared with
 * other programs and must stay blocking.
 *
 * Input is only lent. A piece counts as read once the workload has taken it, so what it leaves is
 * still there for the next command, as in `ls | while read f; do sandy-net run ...; done`.
 */
#pragma once

#include "base/thread.h"

struct pump {
    int outer; /* 0, 1 or 2 */
    int inner; /* this side's end of the pipe */
    int stop;  /* an eventfd, for input */
    int error;
    bool running;
    pthread_t thread;
};

#define PUMP_UNUSED ((struct pump){.outer = -1, .inner = -1, .stop = -1})

/* Failure leaves errno set. */
MUST_USE bool pump_prepare(struct pump *pump, int outer, int *jail_end);
MUST_USE bool pump_start(struct pump *pump);

void pump_close(struct pump *pump);

/* Once the jail is empty: waits for the last output, and returns an errno if bytes were lost. */
int pump_finish(struct pump *pump);
