/* Finds and reads the user's own settings for an agent. */
#pragma once

#include "files/agent/hidden.h"

/* A path of the host, and where in the agent's folder the jail sees it. */
struct agent_shown {
    struct strings names, sources;
};

struct agent_sources {
    struct file_plan *files;
    struct agent_hidden hidden;
    const struct strings *locked;
    struct agent_shown shown[AGENT_MOST_FOLDERS]; /* read-only */
    struct strings targets;                       /* of links, which the jail should reach */
};

/* Fills in the items and keys of `files->agent`, whose origins are known. */
MUST_USE bool agent_sources_read(struct agent_sources *sources, struct error *err);

void agent_sources_clear(struct agent_sources *sources);
