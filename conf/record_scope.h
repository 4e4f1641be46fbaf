/* What --record asks for. */
#pragma once

#include "conf/config.h"

struct record_scope {
    bool programs, changes, args, reads;
    bool is_asked_for; /* not just by default */
    uint64_t log_bytes;
};

/* Values add up, and `none` cancels those before it. The administrator's come last. */
struct record_scope record_scope_of(const struct config *config);
