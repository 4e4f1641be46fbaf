/*
 * `sandy-net exec`: a further command in a running jail. The caller's control connection is handed
 * to init, which forks a process to serve it, so the command inherits init's confinement.
 */
#pragma once

#include "jail/linux/init/init.h"

/* In init. Does not take over `caller`. */
void exec_command_serve(const struct init *init, int caller);
