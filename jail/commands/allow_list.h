/* Judges a command by a list of allowed programs. The kernel refuses too; this says why. */
#pragma once

#include "files/programs/allowed.h"
#include "jail/commands/ruling.h"
#include "jail/commands/started.h"

/* Fills in `ruling` either way. */
bool allow_list_admits(const struct command_rules *rules, const struct allowed_programs *allowed,
                       const struct started_command *command, struct command_ruling *ruling);
