/* Which process started the program that another one runs, as /proc tells it. */
#pragma once

#include <stdbool.h>

struct lineage {
    bool has_own_program; /* it has started one since it was forked */
    unsigned ancestor;    /* the nearest that has, or 0 */
};

/* Ids are those of the /proc that `processes` is; with AT_FDCWD, of this process's own. */
struct lineage lineage_read(int processes, unsigned pid, bool always_needs_ancestor);
