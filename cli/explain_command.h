/* `explain` for a command. It looks programs up on the host, and runs none. */
#pragma once

#include "cli/commands.h"

/* Whether the words are a command, and not a host or a path. */
bool explain_command_is_meant(const struct invocation *invocation);

/* Prints the verdict. */
MUST_USE bool explain_command(const struct invocation *invocation, bool *allowed,
                              struct error *err);
