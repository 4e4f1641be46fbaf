/*
 * The login that all projects share. The jail's folder has links to it, so a token that one jail
 * refreshes is at once the token of all. An agent may also replace or remove such a link.
 */
#pragma once

#include "files/agent/store.h"

#define AGENT_SHARED_KEYS "keys"

/* Before a run. `target` is where the jail sees the login's folder. */
MUST_USE bool agent_login_link(const struct agent_store *store, const char *target);

/* After a run: passes on what it has done to the login. A missing link is a logout. */
MUST_USE bool agent_login_share(const struct agent_store *store);
