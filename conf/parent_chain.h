/* Parent proxies: which one, if any, a destination is reached through. */
#pragma once

#include "base/list.h"
#include "conf/no_proxy.h"
#include "conf/parent_url.h"

struct parent_chain {
    struct parent for_tunnels, for_plain_http;
    struct strings faults; /* what the parents' `fault` points to */
    struct no_proxy direct;
    struct strings passwords; /* in each spelling met, so that they can be kept from the jail */
};

/* From the options, or else the usual variables. Clear the chain also after a failure. */
MUST_USE bool parent_chain_build(struct parent_chain *chain, const struct config *config,
                                 struct error *err);

/* Whether a destination is reached without a parent, whichever parent there is. */
bool parent_chain_bypasses(const struct parent_chain *chain, const struct endpoint *target);

/* NULL for a direct connection. */
const struct parent *parent_chain_choose(const struct parent_chain *chain,
                                         const struct endpoint *target, bool plain_http);

void parent_chain_clear(struct parent_chain *chain);
