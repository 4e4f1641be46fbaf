/* A jail's plan as a Seatbelt profile. This is built on every system, for `sandy-net profile`. */
#pragma once

#include "jail/plan.h"

/* What is known only once a run has begun. */
struct seatbelt_run {
    const char *id;           /* marks its denials in the system's log */
    const char *scratch;      /* its own folder, in the place of /tmp and /run */
    const char *program;      /* sandy-net itself, which the jail starts with */
    const char *terminals[3]; /* or NULL */
    uint16_t proxy_port;
};

/* Sets `failed` if memory runs out. */
void seatbelt_write_profile(const struct plan *plan, const struct seatbelt_run *run,
                            struct buffer *out);
