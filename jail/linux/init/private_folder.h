/* The folder that is the jail's home at the private level. Jails write it, and it lasts. */
#pragma once

#include "files/view.h"

/* Its mount, made from the `private` in the entry's layer. -1 with errno set on failure. */
MUST_USE int private_folder_mount(const struct view_entry *home);

/* Removes what earlier runs have left in the way of the view's mounts, symlinks and seeds. */
void private_folder_tidy(int mount, const struct view *view, const char *home);

/* Whether two descriptors lie on one mount. */
bool private_folder_holds(int mount, int folder);
