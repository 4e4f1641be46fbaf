/* The CA of a run, the trust stores that hold it, and the secrets. */
#pragma once

#include "ca/authority.h"
#include "ca/stores_image.h"
#include "conf/stand_ins.h"
#include "proxy/inspect/secrets.h"

/* A zeroed one is off. */
struct inspection {
    bool is_on;
    struct stores_image image;
    struct secrets secrets;
    struct stand_ins stand_ins; /* borrows from `secrets` and `encoded` */
    struct strings encoded;
    struct authority *authority;
};

/* What is searched for the real values, which are overwritten there with their stand-ins. */
struct inspection_sources {
    const struct config *config, *given;
    const struct project *project;
    char *const *command;
    char *arguments; /* of this process, in one piece */
    size_t arguments_length;
};

/* Call both in turn, before the plan is made. Clear the inspection also after a failure. */
MUST_USE bool inspection_take_secrets(struct inspection *inspection,
                                      const struct inspection_sources *sources, struct error *err);
MUST_USE bool inspection_make_ca(struct inspection *inspection, const struct config *config,
                                 const struct project *project, struct error *err);

void inspection_clear(struct inspection *inspection);
