/*
 * A thread of the workload that waits in a socket call: its descriptors, memory, paths and signals.
 * Its id can be reused once it is killed, so ask caller_is_waiting between reading and acting.
 * Failure leaves errno set.
 */
#pragma once

#include "jail/linux/socket_calls.h"

#include <pthread.h>
#include <sys/uio.h>

struct caller {
    struct socket_call call;
    int listener, channel; /* borrowed */
    int pidfd, socket;
    int family, type; /* of the socket */
};

/* Held to start a thread of init, which could otherwise take a caller's id during caller_write. */
extern pthread_mutex_t caller_ids_lock;

/*
 * Set the call, the listener and the channel first. Needs caller_close also after a failure.
 * A mount call has no socket.
 */
MUST_USE bool caller_open(struct caller *caller);
void caller_close(struct caller *caller);

MUST_USE bool caller_is_waiting(const struct caller *caller);

MUST_USE int caller_copy_descriptor(const struct caller *caller, int fd);

/* The argument at `index`, from 0, as an address in the caller. */
void *caller_pointer(const struct caller *caller, size_t index);

MUST_USE bool caller_read(const struct caller *caller, const void *from, void *out, size_t size);
MUST_USE bool caller_read_text(const struct caller *caller, const void *from, char *out,
                               size_t size);
MUST_USE bool caller_read_parts(const struct caller *caller, const struct iovec *parts,
                                size_t count, void *out, size_t size);
MUST_USE bool caller_write(const struct caller *caller, void *to, unsigned value);

/* An O_PATH descriptor for what the path means to the caller. */
MUST_USE int caller_open_path(const struct caller *caller, const char *path);

/* The log may lose it, but the caller never waits. `subject` is the `path` of a socket_denial. */
void caller_report_denial(const struct caller *caller, const char *subject);

/* 0, or the errno that ends a blocking call because a signal is pending or the caller has gone. */
int caller_interruption(const struct caller *caller, bool may_restart);
