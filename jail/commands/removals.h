/* Tells whether a command would remove the root, the home or the whole workspace. */
#pragma once

#include "jail/commands/readings.h"

/* Says which, as a sentence; NULL if none. */
const char *removals_find(const struct started_command *command, const struct reading *reading);
