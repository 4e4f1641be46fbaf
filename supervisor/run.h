/* One run from start to end: the log, the jail, and the proxy that serves it. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* Returns the exit status. Tells the user itself what went wrong. */
int supervisor_run(const struct config *config, const struct project *project,
                   char *const *command);
