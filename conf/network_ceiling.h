/*
 * The destinations that the administrator lets other sources allow. A connection needs both an
 * allow rule and a place under the ceiling, so `--allow '*'` gets all of the ceiling and no more.
 */
#pragma once

#include "conf/config.h"
#include "conf/ruleset.h"

/* A zeroed one bounds nothing. */
struct network_ceiling {
    bool bounds_hosts, bounds_private, names_parent;
    struct ruleset hosts, private_hosts;
    struct ruleset request_hosts; /* only some requests may be allowed there */
    struct ruleset denied;
    struct rule *wide; /* the rules of `hosts` and `request_hosts` again, to compare with others */
    size_t wide_count;
};

/* What a refusal gives as its rule. */
extern const struct rule_origin network_ceiling_origin;

/* `admin` may be NULL. Clear it also after a failure. */
MUST_USE bool network_ceiling_build(struct network_ceiling *ceiling,
                                    const struct admin_policy *admin, struct error *err);
void network_ceiling_clear(struct network_ceiling *ceiling);

/* Port 0 stands for some port. */
bool network_ceiling_admits(const struct network_ceiling *ceiling, const struct endpoint *target);
bool network_ceiling_admits_all_requests(const struct network_ceiling *ceiling,
                                         const struct endpoint *target);
bool network_ceiling_admits_private(const struct network_ceiling *ceiling,
                                    const struct endpoint *target, const struct ip *address);

/* A parent gets the workload's bytes, so one that a user chose counts as a destination. */
MUST_USE bool network_ceiling_check_parent(const struct network_ceiling *ceiling,
                                           const struct endpoint *parent, struct error *err);

/* Fails for the first of these allow rules that could let nothing through. */
MUST_USE bool network_ceiling_check_rules(const struct network_ceiling *ceiling,
                                          const struct settings *rules, struct error *err);
