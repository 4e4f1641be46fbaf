/* The content of the jail's own /dev and /proc. Each takes the attached, fresh file system. */
#pragma once

#include "base/error.h"

MUST_USE bool system_fill_dev(int dev, struct error *err);
MUST_USE bool system_guard_proc(int proc, struct error *err);

/* A mount of the host's device, which can be used but not changed. ENODEV if it could not be
 * opened. */
MUST_USE int system_clone_device(const char *path);

/* In an inner jail: covers the terminals of the jail around it. Failure leaves errno set. */
MUST_USE bool system_renew_terminals(void);
