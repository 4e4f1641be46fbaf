/*
 * The CA and the secrets of a run. The jail's init is a copy of this process, so they must not be
 * in its memory when that copy is made. A child makes the CA and the stores. The key and the real
 * values wait in a socket, in the kernel, and are fetched afterwards.
 */
#pragma once

#include "ca/stores.h"
#include "proxy/inspect/secrets.h"

/* A zeroed one is off. */
struct inspection {
    bool is_on;
    struct stores stores;
    struct buffer certificates;
    struct secrets secrets;
    struct authority *authority; /* once armed */
    int parked;
};

/* What is searched for the real values, which are overwritten there with their stand-ins. */
struct inspection_sources {
    const struct config *config, *given;
    const struct project *project;
    char *const *command;
    char *arguments; /* of this process, in one piece */
    size_t arguments_length;
};

/* Call before the plan is made. Clear the inspection also after a failure. */
MUST_USE bool inspection_prepare(struct inspection *inspection,
                                 const struct inspection_sources *sources, struct error *err);

/* Call once the jail's first process exists. */
MUST_USE bool inspection_arm(struct inspection *inspection, struct error *err);

void inspection_clear(struct inspection *inspection);
