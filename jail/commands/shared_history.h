/* Tells whether a reset in some folder would move a branch that others may have too. */
#pragma once

#include "jail/commands/started.h"

/* True unless the repository's files show otherwise. */
bool shared_history_is_at(const struct started_command *command, const char *directory);
