/*
 * Many rules, indexed. A match costs one hash look-up per label of the name, or per prefix
 * length in use, however many rules there are. Only names with a star inside are tried in turn,
 * among those of one domain. A zeroed set is empty.
 */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "conf/rule.h"

/* Where a rule came from. */
struct rule_origin {
    const char *text;   /* as the user wrote it */
    const char *source; /* an option, a variable or a file */
    const char *remark; /* for its refusals, or NULL */
};

struct ruleset {
    struct map ports_by_key;
    struct map patterns_by_domain; /* each a struct strings */
    const char *last_source;
    struct strings texts;       /* what the origins point into */
    bool prefix_in_use[2][129]; /* IPv4, IPv6 */
};

/* A port of 0 asks whether the host matches on some port; RULESET_EVERY_PORT, on all. */
enum {
    RULESET_EVERY_PORT = 0x10000
};

/* The set keeps its own copy of the origin's strings. */
MUST_USE bool ruleset_add(struct ruleset *set, const struct rule *rule, struct rule_origin origin);

/* Points `origin` at copies of its strings, which last as long as the set. */
MUST_USE bool ruleset_copy_origin(struct ruleset *set, struct rule_origin *origin);

/* Call after the last rule is added and before the first match. */
void ruleset_finish(struct ruleset *set);

/* The most specific rule that matches, or NULL. */
const struct rule_origin *ruleset_match(const struct ruleset *set, const struct host *host,
                                        unsigned port);

/* The same among address rules only, so never `*`. */
const struct rule_origin *ruleset_match_address(const struct ruleset *set, const struct ip *address,
                                                unsigned port);

void ruleset_clear(struct ruleset *set);
