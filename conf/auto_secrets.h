/* Turns --auto-secrets into the --secret settings for the tokens that the user has. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

#define SOURCE_AUTO_SECRETS "--auto-secrets"

/*
 * Call once, at launch. Without the option, it does the same for the key of an --agent that the
 * private level would otherwise remove.
 */
MUST_USE bool auto_secrets_expand(struct config *config, const struct project *project,
                                  struct error *err);
