/* Named groups of rules, and coding agents. The built-in ones are data, in presets.json. */
#pragma once

#include "conf/config.h"

/* Where the jail sees the lasting folder of its --agent. */
#define AGENT_FOLDER_IN_JAIL "/run/sandy-agent"

MUST_USE bool presets_add_groups(struct config *config, struct error *err);

/*
 * Adds what --agent stands for, and replaces each @group by its rules. A --secret with several
 * rules becomes one value for each.
 */
MUST_USE bool presets_expand(struct config *config, struct error *err);
