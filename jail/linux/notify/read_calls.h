/* In the file guard, for --record reads: logs each file that is opened for reading, once. */
#pragma once

#include "audit/quota.h"
#include "files/narrowed.h"
#include "jail/linux/notify/call_paths.h"

/* For one thread. */
struct read_calls {
    struct quota quota;
    struct map seen; /* hashes of paths */
};

void read_calls_begin(struct read_calls *reads, const struct violations *violations);

/* For a call that opens a file, in whichever way. `narrowed` is its command's, or NULL. */
void read_calls_hear(struct read_calls *reads, const struct reported_call *reported,
                     const struct narrowed *narrowed);

void read_calls_finish(struct read_calls *reads);
