/* The user's Kerberos tickets, for a process that cannot open the file which holds them. */
#pragma once

#include "base/compiler.h"

enum {
    TICKET_CACHE_NAME_SIZE = 48
};

/*
 * If `name` is that of a cache in a file which this process cannot open, gets a copy from the file
 * guard and gives the name of that. The copy is kept, with the tickets that the library adds to it,
 * until the user's file changes. Any thread may call.
 */
MUST_USE bool ticket_cache_find_copy(const char *name, char copy_name[TICKET_CACHE_NAME_SIZE]);
