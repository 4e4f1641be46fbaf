/*
 * A jail may use any terminal among its supervisor's streams, and could so read what is typed for
 * the client. If standard error is one, the supervisor gets a pipe, which a child copies there.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* A zeroed one relays nothing. */
struct stderr_relay {
    pid_t copier;
    int pipe;
};

MUST_USE bool stderr_relay_open(struct stderr_relay *relay, struct error *err);

/* In the supervisor's process. */
MUST_USE bool stderr_relay_install(const struct stderr_relay *relay);

/* Waits until all has been copied. */
void stderr_relay_close(struct stderr_relay *relay);
