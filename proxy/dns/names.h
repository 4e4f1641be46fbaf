/*
 * The synthetic addresses that stand for names inside the jail, from 198.18.0.0/15. Programs keep
 * addresses for as long as they like, so none is ever given to a second name.
 */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "conf/host.h"

enum {
    MOST_NAMES = 65536
};

/* A zeroed table is empty. */
struct names {
    struct map by_name;
    struct name **by_number;
};

/* False if the table is full. */
MUST_USE bool names_address_of(struct names *names, const char *name, struct ip *address);

/* The name behind a synthetic address; any other address stands for itself. */
struct host names_host_at(const struct names *names, const struct ip *address);

void names_clear(struct names *names);
