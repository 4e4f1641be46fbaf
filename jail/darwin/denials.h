/* Seatbelt's denials, from the system's log into the audit log. They come late, and can be lost. */
#pragma once

#include "files/violations.h"
#include "proxy/io/watch.h"

/* Set `violations` and `profile`, and zero the rest. */
struct denials {
    struct violations violations;
    const char *profile; /* denials of this file are sandy-net's own tests */
    bool is_attached;    /* a denial of this run has come through */
    bool trustd_was_refused;
    pid_t reader;
    int pipe;
    struct watch *watch;
    struct buffer pending;
};

/* If the log cannot be read, says so and goes on: enforcement does not depend on it. */
void denials_start(struct denials *denials, uv_loop_t *loop);

/* Reads what comes within `ms`. False once the log is attached, or cannot be read. */
bool denials_still_attaching(struct denials *denials, int ms);

void denials_finish(struct denials *denials);
