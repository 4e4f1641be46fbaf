/* Runs a call with this process's streams, terminal and signals. */
#pragma once

#include "cli/call.h"

/*
 * Takes over `control`, fills in the order's streams, and returns once the call has ended. Errors
 * have been shown by then. `started`, unless -1, gets a byte when the command has started.
 */
void call_foreground(struct call *call, int control, struct call_order *order, int started);
