/* A network rule as it was understood, so that its author can spot a typing error. */
#pragma once

#include "conf/rule.h"

enum {
    RULE_TEXT_SIZE = HOST_NAME_SIZE + 96
};

/* The canonical spelling, which parses to the same rule. Returns `out`. */
char *rule_format(const struct rule *rule, char out[RULE_TEXT_SIZE]);

/* In words, such as "names under example.test, but not itself, on port 443". Returns `out`. */
char *rule_describe(const struct rule *rule, char out[RULE_TEXT_SIZE]);

/* Whether it matches one name or one address. */
bool rule_is_one_host(const struct rule *rule);
