/*
 * Version 0.2.0 kept one folder for each agent, STATE/agents/NAME, for all projects. Its login
 * moves to the shared one. The rest stays, and a project's first run copies what is not another
 * project's.
 */
#pragma once

#include "files/agent/store.h"

MUST_USE bool agent_import(const struct agent_store *store, struct error *err);
