/* The user's jails. They are asked all at once, and a suspended one is not waited for. */
#pragma once

#include "conf/project.h"

#include <jansson.h>

/*
 * The status of each, with its `state`: "running", "suspended" or "unresponsive". For the last two
 * it is what the jail has last saved. With `only_here`, only this project's.
 */
MUST_USE json_t *jail_list(const struct project *project, bool only_here);

/* The same for one jail, or NULL. */
MUST_USE json_t *jail_list_find(const struct project *project, const char *name);
