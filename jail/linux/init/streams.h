/* The jail's side of descriptors 0, 1 and 2. jail/linux/streams/standard_streams.h says what enters
 * how. */
#pragma once

#include "base/path.h"

enum {
    STANDARD_STREAMS = 3
};

struct stream_plan {
    enum {
        STREAM_AS_IS,
        STREAM_CLOSED,
        STREAM_DEVICE,
        STREAM_INPUT_FILE,
        STREAM_PIPED,
        STREAM_LIKE_STDOUT, /* 2>&1: one pipe keeps the order */
    } way;
    char path[PATH_MAX];
    int jail_fd; /* what the workload gets, unless -1 */
};

const char *stream_name(int fd);

/* The descriptor that the jail is to get as `fd`. */
int streams_jail_end(const struct stream_plan *streams, int fd);

/* In init, while it still sees the host's files. */
MUST_USE bool streams_reopen(struct stream_plan *streams, struct error *err);

/* The same for one file, in the mode and at the offset of `original`. Failure leaves errno set. */
MUST_USE int stream_reopen(const char *path, int original);

/* In the workload's process, before exec. */
MUST_USE bool streams_install(const struct stream_plan *streams);

/* In init: lets go once the workload has its copies; passes on how far it read once it is gone. */
void streams_leave_to_workload(struct stream_plan *streams);
void streams_return_offset(const struct stream_plan *streams);
