/* What the command rules say to one start of a program. */
#pragma once

#include "files/programs/rules.h"

#include <limits.h>

struct command_ruling {
    enum {
        COMMAND_RUNS,
        COMMAND_NOT_ALLOWED,
        COMMAND_DENIED,
    } kind;
    const struct command_rule *rule; /* that has decided, or NULL */
    unsigned dangers;                /* the parts of it that apply, if it is a group */
    bool may_be_approved;
    char detail[1024];
    char fix[PATH_MAX]; /* or empty */
};
