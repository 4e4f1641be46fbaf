/*
 * The supervisor's side of --keep-fd. As with standard_streams.h, a descriptor enters the jail as
 * it is only if nothing more can be had from it. Otherwise it is opened again or relayed, and where
 * neither would do its job, the launch stops.
 */
#pragma once

#include "jail/linux/init/kept_fds.h"
#include "jail/linux/streams/stream_relay.h"
#include "jail/plan.h"

/* A zeroed one has none. */
struct kept_relays {
    struct kept_fds fds;
    struct stream_relay relays[MOST_KEPT_FDS];
    bool has_terminal;
};

/* Call kept_relays_finish also after a failure. */
MUST_USE bool kept_relays_prepare(struct kept_relays *kept, const struct plan *plan,
                                  struct error *err);

/* Once init has the plan. */
MUST_USE bool kept_relays_start(struct kept_relays *kept, struct error *err);

/* False, having said why, if bytes were lost. */
MUST_USE bool kept_relays_finish(struct kept_relays *kept);
