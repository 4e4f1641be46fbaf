/* Landlock, a second layer behind the namespaces, on kernels that have it. */
#pragma once

#include "base/error.h"

/* The interface versions that brought what is used here. */
enum {
    LANDLOCK_WITH_SCOPES = 6
};

/* The kernel's version of the interface; 0 if it has none. */
int landlock_version(void);

MUST_USE bool landlock_confine(int version, struct error *err);
