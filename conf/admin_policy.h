/*
 * The policy for a whole organisation. Its settings become part of every configuration, and
 * conf/ceiling.h keeps the other sources from undoing them.
 */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* Sets config->admin if the machine has such a policy. Adds no setting. */
MUST_USE bool admin_policy_load(struct config *config, const struct project *project,
                                struct strings *remarks, struct error *err);

/* The same from the file's content. */
MUST_USE bool admin_policy_parse(struct config *config, struct span content,
                                 const struct project *project, struct strings *remarks,
                                 struct error *err);

/* Single values go before the other sources, which may tighten them. Lists go after. */
MUST_USE bool admin_policy_add_single_values(struct config *config, struct error *err);
MUST_USE bool admin_policy_add_lists(struct config *config, struct error *err);
