/* Seatbelt's denials, from the system's log into the audit log. They come late, and can be lost. */
#pragma once

#include "files/violations.h"
#include "proxy/io/watch.h"

/* Set `violations`, and zero the rest. */
struct denials {
    struct violations violations;
    pid_t reader;
    int pipe;
    struct watch *watch;
    struct buffer pending;
};

/* If the log cannot be read, says so and goes on: enforcement does not depend on it. */
void denials_start(struct denials *denials, uv_loop_t *loop);

void denials_finish(struct denials *denials);
