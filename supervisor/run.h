/* One run from start to end: the log, the jail, and the proxy that serves it. */
#pragma once

#include "supervisor/run_request.h"

/* Returns the exit status. Tells the user itself what went wrong. */
int supervisor_run(const struct run_request *request);
