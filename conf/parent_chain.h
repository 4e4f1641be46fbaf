/* Parent proxies: which one, if any, a destination is reached through. */
#pragma once

#include "base/list.h"
#include "conf/config.h"
#include "conf/ruleset.h"

enum {
    LOGIN_PART_SIZE = 256 /* the most that SOCKS can carry */
};

enum parent_protocol {
    PARENT_NONE,
    PARENT_HTTP,
    PARENT_HTTPS,
    PARENT_SOCKS5,
};

struct parent {
    enum parent_protocol protocol;
    struct endpoint endpoint;
    bool has_login;
    char user[LOGIN_PART_SIZE], password[LOGIN_PART_SIZE];
};

struct parent_chain {
    struct parent for_tunnels, for_plain_http;
    struct ruleset direct;
    struct strings passwords; /* in each spelling met, so that they can be kept from the jail */
};

/* Reads a URL, or "none". The error never quotes it, since it may hold a password. */
MUST_USE bool parent_parse(struct span url, struct parent *parent, struct error *err);

/* From the options, or else the usual variables. Clear the chain also after a failure. */
MUST_USE bool parent_chain_build(struct parent_chain *chain, const struct config *config,
                                 struct error *err);

/* NULL for a direct connection. */
const struct parent *parent_chain_choose(const struct parent_chain *chain,
                                         const struct endpoint *target, bool plain_http);

void parent_chain_clear(struct parent_chain *chain);
