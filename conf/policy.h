/*
 * The network policy. Every door asks the same questions: may this host be asked for, may this
 * address be dialled for it, and may this request be sent. All are pure functions.
 *
 * A policy owns its memory, so the configuration can be freed once it is built. It never changes:
 * a live change builds a new one, and the old one lasts until its last reference is released.
 */
#pragma once

#include "conf/address_guard.h"
#include "conf/network_ceiling.h"
#include "conf/parent_chain.h"
#include "conf/request_policy.h"

struct policy {
    struct ruleset allow, deny, allow_private;
    struct request_policy requests;
    struct network_ceiling ceiling;
    bool is_permissive, asks;

    /* Only policy_new fills these in. */
    struct parent_chain chain;
    struct strings ca_files; /* more CAs to trust, as absolute paths */
    uint64_t connect_timeout_ms;
    bool has_ca;  /* the run was started with inspection */
    bool has_pac; /* or with a PAC file, so that the chain's parents give only their logins */
    struct counted_policy *allocation;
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

/*
 * Returns a policy with one reference, or NULL. For a live change, `running` is the policy in
 * force, whose level and inspection carry over since they need a restart. Otherwise it is NULL.
 */
MUST_USE const struct policy *policy_new(const struct config *config,
                                         const struct strings *ca_files,
                                         const struct policy *running, struct error *err);

/* The count is not atomic: only the event loop's thread may use these two. */
MUST_USE const struct policy *policy_retain(const struct policy *policy);

/* Releases *policy unless it is NULL, and sets it to NULL. */
void policy_release(const struct policy **policy);

/* The rules alone, for commands that judge but connect nowhere. Clear it also after a failure. */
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
