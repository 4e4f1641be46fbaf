/*
 * Clients with a network and listeners of their own: those of one narrowed command. What they ask
 * for must pass the proxy's policy, their own rules, and those of the group that they lie in.
 */
#pragma once

#include "audit/event.h"
#include "conf/policy.h"
#include "proxy/clients.h"

struct dns_socket {
    struct proxy *proxy;
    struct client_group *group; /* or NULL */
    struct stream *stream;
    struct {
        char name[HOST_NAME_SIZE];
        unsigned call;
        uint64_t at;
    } last_refused;
};

struct client_group {
    size_t references;
    struct client_group *parent; /* or NULL */
    struct policy rules;
    bool lists_hosts; /* or else only its deny rules count */
    struct client_network clients;
    struct event_origin origin;
    struct dns_socket dns;
};

/* With one reference, and the allow and deny rules of `config`. */
MUST_USE struct client_group *client_group_new(struct client_group *parent,
                                               const struct config *config, bool lists_hosts,
                                               struct error *err);

/* All of these take NULL, the group that narrows nothing. */
MUST_USE struct client_group *client_group_retain(struct client_group *group);
void client_group_release(struct client_group **group);

/* RULING_ALLOWED, RULING_NOT_ALLOWED or RULING_DENIED. */
struct judgement client_group_judge(const struct client_group *group,
                                    const struct endpoint *target);

/* RULING_ALLOWED or RULING_DENIED. */
struct judgement client_group_judge_address(const struct client_group *group,
                                            const struct endpoint *target,
                                            const struct ip *address);
