/* Landlock, a second layer behind the namespaces and mounts, on kernels that have it. */
#pragma once

#include "files/view.h"

/* The interface versions that brought what is used here. */
enum {
    LANDLOCK_WITH_RENAMES = 2, /* before it, rules would forbid every move between folders */
    LANDLOCK_WITH_TRUNCATE = 3,
    LANDLOCK_WITH_SCOPES = 6,
    LANDLOCK_WITH_SOCKETS = 9,
};

/* The kernel's version of the interface; 0 if it has none. */
int landlock_version(void);

/* Call from inside the finished file tree. */
MUST_USE bool landlock_confine(int version, const struct view *view, struct error *err);
