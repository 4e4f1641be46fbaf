/* Which process started the program that another one runs, as /proc tells it. */
#pragma once

#include <stdbool.h>

/* Of /proc/PID/stat. */
struct process_line {
    char name[16];
    unsigned parent;
    bool has_own_program;
};

bool process_line_read(int processes, unsigned pid, struct process_line *line);

struct lineage {
    bool has_own_program; /* it has started one since it was forked */
    unsigned ancestor;    /* the nearest that has, or 0 */
};

/* Ids are those of the /proc that `processes` is; with AT_FDCWD, of this process's own. */
struct lineage lineage_read(int processes, unsigned pid, bool always_needs_ancestor);
