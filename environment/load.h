/* In the jail: makes a session's variables, from the project's environment and the user's tools. */
#pragma once

#include "environment/devcontainer/lifecycle.h"
#include "environment/jail_settings.h"

struct load_order {
    const struct jail_settings *settings;
    const char *directory;
    const struct strings *base; /* the jail's own variables */
    bool renews, is_quiet;
    struct lifecycle_order lifecycle;
};

struct loaded {
    struct strings variables;
    struct strings inputs; /* a change to one of these is worth a reload */
};

/* Reports its own errors. After a failure it still fills in as much as could be loaded. */
bool load_environment(const struct load_order *order, struct loaded *loaded);

void loaded_clear(struct loaded *loaded);

#define AUTO_LOADED __attribute__((cleanup(loaded_clear)))
