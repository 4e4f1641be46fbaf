/* The signals and limits of the `serve` process, and how its children get the user's back. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Returns a descriptor that is readable when a signal has come, or -1. */
MUST_USE int serve_signals_open(struct error *err);

/* The number of one that has come, or 0. */
int serve_signals_take(void);

/* Like fork. The child has the signals and the limit of descriptors that sandy-net began with. */
MUST_USE pid_t serve_signals_fork(void);
