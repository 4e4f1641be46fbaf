/* The names of files that shells, editors and coding agents run or obey. */
#pragma once

#include "base/compiler.h"

#define AGENT_FOLDER ".claude"
#define AGENT_SETTINGS "settings*.json"

/* Both end in NULL. The second holds globs, for the entries of an AGENT_FOLDER. */
extern const char *const protected_names[];
extern const char *const protected_agent_names[];

bool protected_name_matches(const char *name);
bool protected_name_matches_agent(const char *name);
