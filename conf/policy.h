/*
 * The network policy. Every door asks the same questions: may this host be asked for, may this
 * address be dialled for it, and may this request be sent. All are pure functions.
 */
#pragma once

#include "conf/address_guard.h"
#include "conf/request_policy.h"

struct policy {
    struct ruleset allow, deny, allow_private;
    struct request_policy requests;
    bool is_permissive, asks;
};

enum ruling {
    RULING_ALLOWED,
    RULING_TOLERATED, /* not allowed, but the level is permissive */
    RULING_ASK,       /* not allowed, unless the user says so */
    RULING_NOT_ALLOWED,
    RULING_DENIED,
    RULING_PRIVATE_ADDRESS,
    RULING_AMBIGUOUS, /* a request that servers could read in different ways */
};

struct judgement {
    enum ruling ruling;
    const struct rule_origin *rule; /* the rule that decided, if one did */
    const char *address_class;      /* for RULING_PRIVATE_ADDRESS */
    const char *ambiguity;          /* for RULING_AMBIGUOUS: what the path has */
    bool is_per_request;            /* only request rules allow the host */
};

/* The policy borrows the text of its rules from `config`. Clear it also after a failure. */
MUST_USE bool policy_build(struct policy *policy, const struct config *config, struct error *err);
void policy_clear(struct policy *policy);

/* Decides before any look-up. Port 0 asks whether some port of the host may be reached. */
struct judgement policy_judge(const struct policy *policy, const struct endpoint *target);

/* Decides on one address of a target that policy_judge has let through. */
struct judgement policy_judge_address(const struct policy *policy, const struct endpoint *target,
                                      const struct ip *address, const struct own_addresses *own);

/* Decides on one request to a target that policy_judge has let through. Its path is as sent. */
struct judgement policy_judge_request(const struct policy *policy, const struct endpoint *target,
                                      struct request_facts request);
