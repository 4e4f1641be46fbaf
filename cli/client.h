/* Talking to running jails. */
#pragma once

#include "cli/commands.h"

/* Sends a request, which it releases. Returns the reply; NULL if that is none or says it failed. */
MUST_USE json_t *client_call(int fd, json_t *request, struct error *err);

/* The status of each running jail; with `only_here`, of this project's. */
MUST_USE json_t *client_list(const struct project *project, bool only_here);

/* The same for all projects, but quickly and silently: one that is suspended is left out. */
MUST_USE json_t *client_list_responding(const struct project *project);

/* Connects to the jail of --jail, or else to the project's only one. */
MUST_USE int client_connect(const struct invocation *invocation, struct error *err);

/* A member as text, or "". */
const char *client_text(json_t *object, const char *key);
