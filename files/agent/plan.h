/* What a run with --agent takes from the user's own installation of that agent. Plain data. */
#pragma once

#include "base/list.h"
#include "conf/agents.h"
#include "files/apply/snapshot.h"

#include <jansson.h>
#include <limits.h>

/* A file or folder that the jail gets a copy of. */
struct agent_item {
    size_t folder;
    char *name; /* relative to that folder */
    bool is_record;
    bool is_too_large;      /* so it is shown read-only instead */
    struct snapshot source; /* empty if the user has none */
};

struct agent_plan {
    const struct agent *agent;
    char origins[AGENT_MOST_FOLDERS][PATH_MAX]; /* the user's folders; empty without a home */
    char keys_origin[PATH_MAX];
    char logins_in_jail[PATH_MAX];
    bool shows_by_links; /* there are no mounts */
    struct agent_item *items;
    size_t item_count;
    json_t *keys;         /* the user's settings and records; NULL if unreadable or not needed */
    struct strings shown; /* read-only, in pairs: a path in the store, and the host's */
    struct strings variables; /* for the jail, in pairs: a name, and its value */
};

void agent_plan_free(struct agent_plan *plan);
