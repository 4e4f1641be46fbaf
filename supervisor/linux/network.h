/* Sets up the jail's network: a loopback device, and sockets that the supervisor serves. */
#pragma once

#include "supervisor/plan.h"

/* Sends each socket over `channel`. */
MUST_USE bool network_build(const struct plan *plan, int channel, struct error *err);
