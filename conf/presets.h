/* Named groups of rules. The built-in ones are data, in presets.json. */
#pragma once

#include "conf/config.h"

MUST_USE bool presets_add_groups(struct config *config, struct error *err);

/*
 * Adds the hosts of --agent, and replaces each @group by its rules. A --secret with several
 * rules becomes one value for each.
 */
MUST_USE bool presets_expand(struct config *config, struct error *err);
