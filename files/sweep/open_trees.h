/* The writable trees, held open so that they are found again if the user renames one during a run.
 */
#pragma once

#include "base/path.h"

/* A zeroed one has no trees. */
struct open_trees {
    const struct strings *at_launch;
    struct strings now;
    int *fds;
};

MUST_USE bool open_trees_begin(struct open_trees *trees, const struct strings *paths,
                               struct error *err);

/* Brings `now` up to date. A failure is noted as in base/checked_stat.h. */
void open_trees_locate(struct open_trees *trees);

/* Spell a path of the launch as it is now, and the reverse. Both return `out`, of PATH_MAX bytes.
 */
char *open_trees_path_now(const struct open_trees *trees, const char *path, char *out);
char *open_trees_path_at_launch(const struct open_trees *trees, const char *path, char *out);

void open_trees_clear(struct open_trees *trees);
