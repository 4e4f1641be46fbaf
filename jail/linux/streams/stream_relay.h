/*
 * Relays one descriptor through a pipe, on a thread: the user's descriptor is shared with other
 * programs and must stay blocking. input_relay.h and output_relay.h have the two directions.
 */
#pragma once

#include "base/thread.h"

struct stream_relay {
    int outer; /* the user's descriptor */
    int inner; /* this side's end of the pipe */
    int stop;  /* an eventfd, for input */
    int error;
    bool is_input, running;
    pthread_t thread;
};

#define STREAM_RELAY_UNUSED ((struct stream_relay){.outer = -1, .inner = -1, .stop = -1})

/* Failure leaves errno set. */
MUST_USE bool stream_relay_prepare(struct stream_relay *relay, int outer, bool is_input,
                                   int *jail_end);
MUST_USE bool stream_relay_start(struct stream_relay *relay);

void stream_relay_close(struct stream_relay *relay);

/* Once the jail is empty: waits for the last output, and returns an errno if bytes were lost. */
int stream_relay_finish(struct stream_relay *relay);

/* Puts /dev/null in its place, so that the program at its other end sees when the workload has
 * closed it. Standard error stays, for sandy-net's own messages. */
void stream_release(int fd);
