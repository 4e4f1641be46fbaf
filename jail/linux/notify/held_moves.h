/*
 * Renames to and from held paths. Between two mounts the kernel cannot rename, and neither git nor
 * an editor falls back on copying. Each function returns an errno, or 0.
 */
#pragma once

#include "files/held/run.h"

/* One name of a call. */
struct held_name {
    const char *path;
    mode_t existing;
    bool is_held, is_root;
    char root[PATH_MAX];
};

/* `path` is borrowed, and may be NULL. */
void held_name_locate(const struct held_run *run, const char *path, mode_t existing,
                      struct held_name *name);

/* In the jail's own view, so that its read-only mounts hold here too. */
MUST_USE int held_name_open_parent(const struct held_run *run, const struct held_name *name);

MUST_USE int held_name_make_writable(struct held_run *run, const struct held_name *name);

/* Whether a folder cannot be renamed only because of held paths in it. */
bool held_moves_can_empty(const struct held_run *run, const char *folder);

/* Such a folder stays on the host, with the host's versions in it. */
MUST_USE int held_moves_move(struct held_run *run, const struct held_name *from,
                             const struct held_name *to);
