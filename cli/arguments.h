/* Reads options from the command line by the table in conf/options.c. */
#pragma once

#include "cli/commands.h"

/* Overwrites secret values in `words`, which every process can read in /proc. */
MUST_USE bool arguments_parse(const struct command *command, char **words,
                              struct invocation *invocation, struct error *err);

void arguments_print_help(const struct command *command);

/* Whether the command takes that option. */
bool arguments_include(const struct command *command, const struct option *option);
