/* Waiting for signals as for any other descriptor. */
#pragma once

#include "base/compiler.h"

/* Blocks them, and returns a signalfd with the given SFD_ flags, or -1. */
MUST_USE int signals_open(const int *numbers, size_t count, int flags);
