/* What a jail is to be: plain data, computed from the configuration, for a back end to build. */
#pragma once

#include "conf/chain.h"
#include "conf/project.h"
#include "supervisor/ports.h"
#include "supervisor/view.h"

/* What a plan is made from. It all outlives the plan. */
struct plan_sources {
    const struct config *config;
    const struct project *project;
    const struct chain *chain;
    char *const *command;
};

struct plan {
    char *const *command;
    const char *workspace;
    struct strings environment;
    struct view view;
    struct ports host_ports, named_ports;
    bool quiet;
};

/* Clear the plan also after a failure. */
MUST_USE bool plan_build(struct plan *plan, const struct plan_sources *sources, struct error *err);

void plan_clear(struct plan *plan);
