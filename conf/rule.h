/* One network rule. docs/network.md has the grammar. */
#pragma once

#include "conf/host.h"

#define RULE_SEPARATORS ", \t\r\n\v\f"

enum rule_kind {
    RULE_NAME,       /* example.test */
    RULE_SUBDOMAINS, /* *.example.test */
    RULE_NETWORK,    /* an address or a CIDR block */
    RULE_ANY,        /* * */
};

struct rule {
    enum rule_kind kind;
    struct host host;   /* for a network, its first address; a name may hold stars */
    bool includes_name; /* .example.test, which is both of the first two kinds */
    uint8_t prefix_bits;
    uint16_t first_port, last_port;
};

/* The error quotes the rule. */
MUST_USE bool rule_parse(struct span text, struct rule *rule, struct error *err);

/* For a few rules; a ruleset is for many. */
bool rule_matches(const struct rule *rule, const struct endpoint *target);

/* Whether some destination matches both. */
bool rules_overlap(const struct rule *a, const struct rule *b);

/* Whether `outer` matches every destination that `inner` does. */
bool rule_covers(const struct rule *outer, const struct rule *inner);
