/*
 * Descriptors 0, 1 and 2. A descriptor gives more than it seems to: through /proc/self/fd, a file
 * opened for reading can be opened again for writing, and a pipe from its other end; a network
 * socket can be connected anew, in the host's network. So only terminals and connected Unix
 * sockets enter the jail as they are. An input file is opened again through a read-only mount,
 * and everything else is relayed through a pipe of the jail's own.
 */
#pragma once

#include "base/path.h"
#include "jail/linux/stream_relay.h"

enum {
    STANDARD_STREAMS = 3
};

struct standard_stream {
    enum {
        STREAM_AS_IS,
        STREAM_DEVICE,
        STREAM_INPUT_FILE,
        STREAM_PIPED,
        STREAM_LIKE_STDOUT, /* 2>&1: one pipe keeps the order */
    } way;
    char path[PATH_MAX];
    int jail_fd; /* what the workload gets, unless -1 */
    struct stream_relay relay;
};

struct standard_streams {
    struct standard_stream each[STANDARD_STREAMS];
    bool can_reopen;
};

/*
 * In the supervisor, before the jail exists. Call streams_finish also after a failure.
 * A jail that already runs cannot reopen anything, so all that goes through pipes too.
 */
MUST_USE bool streams_prepare(struct standard_streams *streams, bool can_reopen, struct error *err);

/* The descriptor that the jail is to get as `fd`. */
int streams_jail_end(const struct standard_streams *streams, int fd);

/* In init, while it still sees the host's files. */
MUST_USE bool streams_reopen(struct standard_streams *streams, struct error *err);

/* In the workload's process, before exec. */
MUST_USE bool streams_install(const struct standard_streams *streams);

/* In init: lets go once the workload has its copies; passes on how far it read once it is gone. */
void streams_leave_to_workload(struct standard_streams *streams);
void streams_return_offset(const struct standard_streams *streams);

/* In the supervisor. streams_finish is false, having said why, if output was lost. */
MUST_USE bool streams_start(struct standard_streams *streams, struct error *err);
MUST_USE bool streams_finish(struct standard_streams *streams);
