/* --detach: the run goes on in a session of its own, with its output in a file. */
#pragma once

#include "cli/commands.h"

/*
 * Returns true in the process that is to run the jail, which writes the length of its output so
 * far, an off_t, to *launched at the launch. In the original one, returns false with the exit
 * status, once the outcome is known.
 */
bool detach(const struct invocation *invocation, int *launched, int *status);
