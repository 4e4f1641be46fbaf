/*
 * Descriptors 0, 1 and 2. A descriptor gives more than it seems to: through /proc/self/fd, a file
 * opened for reading can be opened again for writing, and a pipe from its other end; a network
 * socket can be connected anew, in the host's network. So only terminals, connected Unix
 * sockets and files that the jail may write anyway enter it as they are. Another input file is
 * opened again through a read-only mount, and everything else is relayed through a pipe of the
 * jail's own.
 */
#pragma once

#include "files/file_plan.h"
#include "jail/linux/init/streams.h"
#include "jail/linux/streams/stream_relay.h"

#include <sys/stat.h>

struct standard_streams {
    struct stream_plan each[STANDARD_STREAMS];
    struct stream_relay relays[STANDARD_STREAMS];
    bool can_reopen;
};

/*
 * Before the jail exists. Call streams_finish also after a failure.
 * A jail that already runs cannot reopen anything, so all that goes through pipes too.
 */
MUST_USE bool streams_prepare(struct standard_streams *streams, bool can_reopen, struct error *err);

/* Once the plan is known, and before it is sent. */
void streams_hand_over_files(struct standard_streams *streams, const struct file_plan *files);

/* streams_finish is false, having said why, if output was lost. */
MUST_USE bool streams_start(struct standard_streams *streams, struct error *err);
MUST_USE bool streams_finish(struct standard_streams *streams);

/* For any descriptor. The first two give the path by which init can open it again. */
bool stream_is_input_file(int fd, const struct stat *status, char *path);
bool stream_is_memory_device(const struct stat *status, char *path);
bool stream_is_writable_anyway(int fd, const struct file_plan *files);
