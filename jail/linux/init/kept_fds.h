/* The jail's side of --keep-fd. jail/linux/streams/kept_relays.h says what enters how. */
#pragma once

#include "base/path.h"

struct kept_fd {
    int number; /* outside, and in the workload */
    enum {
        KEPT_AS_IS,
        KEPT_REOPENED, /* from `path`, through a read-only mount */
        KEPT_PIPED,
    } way;
    int sent;     /* to init: the user's descriptor, or the pipe's end */
    int reopened; /* by init; or -1 */
    char path[PATH_MAX];
};

struct kept_fds {
    struct kept_fd *each;
    size_t count;
};

/* In init, while it still sees the host's files. */
MUST_USE bool kept_fds_reopen(struct kept_fds *fds, struct error *err);

/* In the workload's process, last before exec: it overwrites whatever has those numbers. */
MUST_USE bool kept_fds_install(const struct kept_fds *fds);

/* In init: lets go once the workload has its copies; passes on how far it read once it is gone. */
void kept_fds_leave_to_workload(struct kept_fds *fds);
void kept_fds_return_offsets(const struct kept_fds *fds);
