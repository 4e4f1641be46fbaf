/* What a jail is to be: plain data, computed from the configuration, for a back end to build. */
#pragma once

#include "conf/parent_chain.h"
#include "conf/project.h"
#include "files/file_plan.h"
#include "jail/ports.h"
#include "proxy/inspect/secrets.h"

/* What a plan is made from. It all outlives the plan. */
struct plan_sources {
    const struct config *config;
    const struct project *project;
    const struct parent_chain *chain;
    char *const *command;
    struct file_context context;
    const struct secrets *secrets; /* or NULL */
};

enum limit {
    LIMIT_MEMORY, /* bytes */
    LIMIT_CPUS,   /* thousandths */
    LIMIT_PIDS,
    LIMIT_COUNT,
};

struct plan {
    char *const *command;
    const char *workspace;
    struct strings environment;
    struct file_plan files;
    struct ports host_ports, named_ports;
    uint64_t timeout_ms, limits[LIMIT_COUNT]; /* 0 for none */
    bool quiet;
};

/* Clear the plan also after a failure. */
MUST_USE bool plan_build(struct plan *plan, const struct plan_sources *sources, struct error *err);

void plan_clear(struct plan *plan);
