/*
 * What /proc says of a thread that waits in a reported call. One that makes many calls in a row has
 * its entries kept open, which saves their look-ups; what they say is still read anew each time.
 * For the one thread that reads the listeners. Ids are as the host sees them.
 */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

/* For each call that writes, before the others. */
void caller_threads_hear(pid_t thread);

/* `path` holds PATH_MAX bytes. */
MUST_USE bool caller_threads_read_directory(pid_t thread, char *path);

/* Also true if that cannot be told. */
bool caller_threads_has_others(pid_t thread);

/* When the calls have stopped. */
void caller_threads_close(void);
