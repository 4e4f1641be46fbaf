/* Rules for HTTP requests: METHODS HOST[/GLOB]. docs/inspection.md has the grammar. */
#pragma once

#include "conf/request_path.h"
#include "conf/ruleset.h"

/* Borrows the text that it was parsed from. */
struct request_rule {
    struct span methods;
    struct rule hosts;
    struct path_pattern path; /* empty for any path */
    struct rule_origin origin;
};

/* What the rules see of a request. */
struct request_facts {
    const char *method;
    struct span path; /* without the query */
    bool sends_data;  /* it has a body, or opens a WebSocket */
};

bool request_method_is_known(struct span word);

/* Splits a rule without judging the parts. */
void request_rule_split(struct span text, struct span *methods, struct span *host,
                        struct span *path);

/* The error quotes the rule. */
MUST_USE bool request_rule_parse(struct span text, struct request_rule *rule, struct error *err);

/* Leaves the host aside. The path must be decoded; see path_pattern_matches for `loosely`. */
bool request_rule_matches(const struct request_rule *rule, const struct request_facts *request,
                          bool loosely);
