/*
 * Settings files travel between machines, so their lists of sockets and of writable paths name
 * things that are absent here, or that make no sense in this jail. This picks what can be granted.
 */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* Adds to OPTION_WRITE, and replaces folders and globs under OPTION_UNIX_SOCKET by sockets. */
MUST_USE bool listed_grants_select(struct strings paths[OPTION_COUNT], const struct config *config,
                                   const struct project *project, struct error *err);
