/*
 * The request `judge`: what the policy in force does with the destinations that some rules match.
 * The address guard needs a name's addresses, and the proxy must not wait for them. So such a name
 * is `pending` at first, and the caller asks again.
 */
#pragma once

#include "proxy/dial/resolver.h"
#include "supervisor/control/live.h"

#include <jansson.h>

enum {
    JUDGE_MOST_RULES = 32
};

/* A zeroed one is idle. */
struct judge {
    struct resolver *resolver;
    struct judge_lookup {
        char name[HOST_NAME_SIZE]; /* empty if the slot is free */
        struct lookup lookup;
        uint64_t began_ms;
    } * lookups; /* JUDGE_MOST_RULES of them, once one is needed */
};

/* Adds `rules` and `unjudged` to the reply. */
MUST_USE bool judge_answer(struct judge *judge, const struct live *live, json_t *request,
                           json_t *reply, struct error *err);

/* Call before the loop ends. */
void judge_clear(struct judge *judge);
