/* The tokens of well-known services. docs/secrets.md publishes the table, and a test compares them.
 */
#pragma once

#include "base/text.h"

/* Each list is separated by spaces. */
struct known_token {
    const char *variables;
    const char *prefixes;     /* a value that starts so is this token, whatever its variable */
    const char *hosts;        /* only those that the service runs itself */
    const char *url_variable; /* if it is set, it names the only host of `variables` */
    const char *agents;       /* those of --agent that log in with it */
};

/* Ends in a row whose `variables` is NULL. */
extern const struct known_token known_tokens[];

/* These return NULL if no row fits. */
const struct known_token *known_token_named(struct span variable);
const struct known_token *known_token_starting(struct span value);

/* The length of the prefix that marks `value` as a token, also of a service with no row; or 0. */
size_t known_token_prefix_length(struct span value);
