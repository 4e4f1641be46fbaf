/*
 * The synthetic addresses that stand for names inside the jail. Programs keep addresses for as long
 * as they like, so none is ever given to a second name, and none is one that a rule names.
 */
#pragma once

#include "conf/policy.h"

enum {
    MOST_NAMES = 65536
};

/* A zeroed table is empty. */
struct names {
    struct map by_name, by_address;
    bool is_on_loopback; /* for clients that have no other route; set before the first name */
    size_t used_count;   /* of the addresses, those skipped included */
};

/* False if the table is full. */
MUST_USE bool names_address_of(struct names *names, const struct policy *policy, const char *name,
                               struct ip *address);

bool names_include(const struct names *names, const struct ip *address);

/* The name behind a synthetic address; any other address stands for itself. */
struct host names_host_at(const struct names *names, const struct ip *address);

/* Fails if a new policy allows a real address that already stands for a name. */
MUST_USE bool names_check_policy(const struct names *names, const struct policy *policy,
                                 struct error *err);

void names_clear(struct names *names);
