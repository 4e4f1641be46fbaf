/* Starts an entry's jail, or a further session in it. Both return an exit status. */
#pragma once

#include "cli/enter/claim.h"

/* What a session runs; environment/session/steps.h has the steps and flags. */
struct session_order {
    const char *step;
    const char *flags;
    char *const *command;         /* may be empty */
    const char *const *variables; /* NAME=VALUE, for a session that joins; or NULL */
    bool has_terminal;
};

/* For the claim's owner. With --detach it returns, in the original process, once the jail is up. */
int launch_jail(struct entry *entry, struct claim *claim, const struct session_order *order);

int launch_session(struct entry *entry, struct claim *claim, const struct session_order *order);
