/* What a jail is to be: plain data, computed from the configuration, for a back end to build. */
#pragma once

#include "base/list.h"
#include "conf/config.h"
#include "conf/project.h"
#include "supervisor/view.h"

struct plan {
    char *const *command;
    const char *workspace;
    struct strings environment;
    struct view view;
    uint16_t proxy_port;
};

/* Borrows from `project` and `command`. Clear the plan also after a failure. */
MUST_USE bool plan_build(struct plan *plan, const struct project *project, char *const *command,
                         struct error *err);

void plan_clear(struct plan *plan);
