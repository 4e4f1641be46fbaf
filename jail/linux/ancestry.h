/* Reads from a /proc who has started whom. */
#pragma once

#include "base/compiler.h"

/* Followed by its number, this is the name of the process that serves a call. */
#define CALL_PROCESS_NAME "call-"

/* The call that a process belongs to, or 0. Any command of the jail could pose as one. */
unsigned ancestry_find_call(int processes, unsigned pid);

/* Signals all processes below the calling one. */
void ancestry_signal_descendants(int number);
