/* Finds the files that globs match, in one walk that follows no symlink. */
#pragma once

#include "base/list.h"
#include "conf/config.h"

#include <limits.h>

/* For each path option, its paths. Symlinks in them are not resolved yet. */
struct given_paths {
    struct strings of[OPTION_COUNT];
    struct strings globs[OPTION_COUNT]; /* in pairs: a resolved folder, and the rest of a glob */
    struct strings unmatched_devices;   /* the patterns of --device that match nothing */
};

/* Set `found` and `err`, and `path` to "/". */
struct glob_walk {
    struct pattern *patterns;
    size_t count;
    struct given_paths *found;
    char path[PATH_MAX];
    struct error *err;
};

/* `value` is as it was given, and `base` is its part before the first wildcard. */
MUST_USE bool glob_walk_add(struct glob_walk *walk, enum option_id option, const char *value,
                            const char *base, const char *glob);

/* Walks only if all went well so far, and frees the patterns either way. */
MUST_USE bool glob_walk_finish(struct glob_walk *walk, bool is_wanted);

/* Adds what `globs`, in pairs of a folder and a glob, match here, as it would for --hide. */
MUST_USE bool glob_walk_match(const struct strings *globs, struct strings *matches,
                              struct error *err);
