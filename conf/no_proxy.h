/* The hosts to reach without the parent, in the spellings of curl, Windows, macOS and Java. */
#pragma once

#include "conf/config.h"
#include "conf/ruleset.h"

/* A zeroed list is empty. */
struct no_proxy {
    struct ruleset rules;
    struct strings patterns; /* names with a star elsewhere than as the first label */
    bool has_plain_names;    /* Windows' <local> */
};

/* From --no-proxy, or else the variable. Clear the list also after a failure. */
MUST_USE bool no_proxy_build(struct no_proxy *list, const struct config *config, struct error *err);

bool no_proxy_matches(const struct no_proxy *list, const struct endpoint *target);

void no_proxy_clear(struct no_proxy *list);
