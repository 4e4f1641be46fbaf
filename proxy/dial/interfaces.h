/* This machine's own addresses, read when first needed and again when they may have changed. */
#pragma once

#include "conf/address_guard.h"

/* A zeroed list has not been read yet. */
struct interfaces {
    struct own_addresses own;
    uint64_t stale_at;
};

/* NULL, with errno set, if they cannot be read. */
const struct own_addresses *interfaces_current(struct interfaces *interfaces, uint64_t now_ms);

void interfaces_clear(struct interfaces *interfaces);
