/* The held changes to an agent's settings: how the jail's copy differs from what it was given. */
#pragma once

#include "files/agent/plan.h"
#include "files/agent/store.h"

/* A digest of the changes that were last logged. */
#define AGENT_REPORTED "reported"

struct agent_change {
    const struct agent_store *store;
    const char *path;            /* of the user's file */
    struct snapshot_change file; /* for the agent_keys, of a text with only the settings */
    size_t folder;
    const char *name; /* of the setting that the file is, or lies in */
    bool is_of_keys;
};

enum agent_purpose {
    AGENT_TO_LOOK, /* gives up the lock */
    AGENT_TO_APPLY,
    AGENT_TO_DISCARD,
};

struct agent_visitor {
    bool (*visit)(void *context, const struct agent_change *change, struct error *err);
    void *context;
    enum agent_purpose purpose;
};

/* Before a run. The others need it, since they may be called with other variables. */
MUST_USE bool agent_changes_note_origins(const struct agent_store *store,
                                         const struct agent_plan *plan);

MUST_USE bool agent_changes_visit(const struct agent_store *store, struct agent_visitor visitor,
                                  struct error *err);

/* The same for each agent that has run in the project. */
MUST_USE bool agent_changes_visit_all(const struct project *project, struct agent_visitor visitor,
                                      struct error *err);

/* Fails if the user's file has changed since the jail got its copy. */
MUST_USE bool agent_change_apply(const struct agent_change *change, struct error *err);

MUST_USE bool agent_change_discard(const struct agent_change *change, struct error *err);
