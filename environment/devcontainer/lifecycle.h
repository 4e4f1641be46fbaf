/*
 * A dev container's lifecycle commands, all in the jail. The jail's home stands for the container:
 * a new home is a creation, a new jail is a start, and a session is an attachment.
 */
#pragma once

#include "environment/provider.h"

struct lifecycle_order {
    bool creates_anew;
    bool attaches;
    bool may_run_behind; /* what comes after `waitFor` goes on beside the session */
};

/* Runs those that are due, with `variables`. None runs after one that has failed. */
MUST_USE bool lifecycle_run(const struct evaluation *evaluation, const struct strings *variables,
                            struct lifecycle_order order, struct error *err);
