/* Adds paths to a view together with the host's symlinks that lead to them. */
#pragma once

#include "files/view.h"

/* Adds a copy of the symlink at `path`, if there is one. */
MUST_USE bool view_put_link(struct view *view, const char *path, bool is_fallback,
                            struct error *err);

/* Adds what `entry.path` leads to, and the symlinks on the way. Nothing if it leads nowhere. */
MUST_USE bool view_put_resolved(struct view *view, struct view_entry entry, struct error *err);
