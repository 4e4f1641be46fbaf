/* What inner_jail.c needs of the jail that it lies in. */
#pragma once

#include "jail/jail.h"

struct inner_sockets {
    int starts;    /* see init/inner_init.h; -1 if the jail can hold none */
    int call_news; /* see notify/call_sources.h; -1 if the file guard hears no calls */
};

struct inner_sockets jail_inner_sockets(const struct jail *jail);
