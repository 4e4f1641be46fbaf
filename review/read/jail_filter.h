/* Which records belong to the jails of one name. Only a run's start says what its jail is called.
 */
#pragma once

#include "audit/record.h"
#include "base/map.h"

/* A zeroed one lets everything through. */
struct jail_filter {
    char name[65];
    struct map runs; /* the ids of those that have the name, or were delegated by one that has */
    bool failed;     /* memory ran out */
};

/* Whether it is a run's `start` or `continue`. */
bool record_introduces_run(const struct record *record);

/* Of such a record, as written. A jail without --name is called by the start of its run's id. */
struct span jail_name_in(const struct record *record);

/* Give it every record, in order, before asking about that one. */
void jail_filter_note(struct jail_filter *filter, const struct record *record);
bool jail_filter_matches(const struct jail_filter *filter, const struct record *record);

void jail_filter_clear(struct jail_filter *filter);
