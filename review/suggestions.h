/* What a workload wanted and did not get, gathered from the log, and the rules that would grant it.
 */
#pragma once

#include "audit/record.h"
#include "base/list.h"
#include "conf/policy.h"

enum {
    SUGGESTION_MOST_PORTS = 8
};

/* All that concerns one host. */
struct suggestion {
    struct host host;
    uint16_t ports[SUGGESTION_MOST_PORTS];
    size_t port_count;                 /* may be more than fit */
    struct strings programs, requests; /* safe to show; the requests as options */
    uint64_t times;
    bool lacks_rule, is_private, is_denied;
};

/* A zeroed one is empty. */
struct suggestions {
    struct map by_host;
    struct suggestion **items;
    size_t count;
    uint64_t unlisted;
    bool has_start, has_continue; /* of a run */
    bool failed;                  /* memory ran out */
};

/* Leaves out what `policy` has come to allow since. */
void suggestions_add(struct suggestions *suggestions, const struct record *record,
                     const struct policy *policy);

void suggestions_sort(struct suggestions *suggestions);

/* The narrowest rules that would do. None for a private address, which a rule would unguard, or for
 * a scan of ports. */
MUST_USE bool suggestion_list_rules(const struct suggestion *suggestion, struct strings *rules);

void suggestions_clear(struct suggestions *suggestions);
