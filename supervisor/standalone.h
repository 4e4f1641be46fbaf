/* The proxy without a jail. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* Serves until SIGTERM or SIGINT, and returns the exit status. */
int supervisor_serve(const struct config *config, const struct project *project);
