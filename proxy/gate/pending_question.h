/* What the user is shown of a connection that waits under --ask. */
#pragma once

#include "conf/host.h"

struct pending_question {
    struct endpoint target;
    char exe[256];        /* escaped */
    uint64_t id;          /* from 1; a later question about the same host has another */
    uint64_t deadline_ms; /* by the clock of the loop */
};
