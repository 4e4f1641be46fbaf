/*
 * Relays one standard stream through a pipe, on a thread: the user's descriptor is shared with
 * other programs and must stay blocking.
 *
 * Input is only lent. A piece counts as read once the workload has taken it, so what it leaves is
 * still there for the next command, as in `ls | while read f; do sandy-net run ...; done`.
 */
#pragma once

#include "base/thread.h"

struct stream_relay {
    int outer; /* 0, 1 or 2 */
    int inner; /* this side's end of the pipe */
    int stop;  /* an eventfd, for input */
    int error;
    bool running;
    pthread_t thread;
};

#define STREAM_RELAY_UNUSED ((struct stream_relay){.outer = -1, .inner = -1, .stop = -1})

/* Failure leaves errno set. */
MUST_USE bool stream_relay_prepare(struct stream_relay *relay, int outer, int *jail_end);
MUST_USE bool stream_relay_start(struct stream_relay *relay);

void stream_relay_close(struct stream_relay *relay);

/* Once the jail is empty: waits for the last output, and returns an errno if bytes were lost. */
int stream_relay_finish(struct stream_relay *relay);
