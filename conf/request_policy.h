/* The part of the policy that looks at requests: which hosts are inspected, and the rules. */
#pragma once

#include "conf/config.h"
#include "conf/request_rule.h"

struct request_rules {
    struct request_rule *items;
    size_t count;
    struct ruleset hosts;
};

/* A zeroed one inspects nothing. */
struct request_policy {
    struct request_rules allow, deny;
    struct request_rules ceiling; /* the administrator's, where it bounds the hosts */
    struct ruleset exempt;
    struct strings stripped_fields; /* of responses */
    bool inspects_all, refuses_opaque;
};

/* Whether a run with this configuration inspects anything, and so needs a CA. */
bool request_policy_needs_ca(const struct config *config);

/* Copies what it needs of `config`. Clear it also after a failure. */
MUST_USE bool request_policy_build(struct request_policy *policy, const struct config *config,
                                   struct error *err);
void request_policy_clear(struct request_policy *policy);

/* Whether nothing may reach the target but requests that were judged. */
bool request_policy_covers(const struct request_policy *policy, const struct endpoint *target);

bool request_policy_inspects(const struct request_policy *policy, const struct endpoint *target);

/* Whether a rule for the target has a path. */
bool request_policy_judges_path(const struct request_policy *policy, const struct endpoint *target);

/* The first rule that matches, or NULL. */
const struct rule_origin *request_rules_match(const struct request_rules *rules,
                                              const struct endpoint *target,
                                              const struct request_facts *request, bool loosely);
