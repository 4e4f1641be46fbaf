/* Asking the user. Without a terminal these fail, rather than wait. */
#pragma once

#include "conf/project_trust.h"

MUST_USE bool confirm(const char *question, bool said_yes, struct error *err);

/* Shows what a project's settings would grant, asks, and records the approval. */
MUST_USE bool confirm_trust(const struct project_settings *settings, const struct project *project,
                            bool said_yes, struct error *err);
