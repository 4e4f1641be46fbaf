/* The commands. */
#pragma once

#include "conf/config.h"
#include "conf/project.h"

/* What the command line and the environment say. */
struct invocation {
    struct config config;
    struct project project;
    char **rest;      /* from the first word that is no option; ends in NULL */
    char *shell_text; /* of -c */
    bool wants_help;
};

struct command {
    const char *name, *summary, *usage;
    int (*run)(const struct invocation *invocation); /* returns the exit status */
};

extern const struct command command_run, command_proxy, command_diff, command_apply,
    command_discard;
