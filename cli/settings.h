/* Reads the configuration files for a command that uses them. */
#pragma once

#include "cli/commands.h"

/* Fills in `config` from them and from `given`. May ask whether to trust the project. */
MUST_USE bool settings_load(const struct command *command, struct invocation *invocation,
                            struct error *err);

/* For sources.on_unapproved. */
MUST_USE bool settings_ask_for_trust(const struct project_settings *settings,
                                     const struct project *project, struct error *err);
