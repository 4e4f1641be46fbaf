/* The files and programs of a narrowed command, as plain data. Each layer takes something away. */
#pragma once

#include "base/codec.h"
#include "files/programs/rules.h"
#include "files/view.h"

enum narrowed_list {
    NARROWED_WRITE,
    NARROWED_HIDE,
    NARROWED_PROTECT,
    NARROWED_SOCKETS,
    /* In pairs, as in glob_walk.h. The inner jail adds their matches to the lists above. */
    NARROWED_HIDE_GLOBS,
    NARROWED_PROTECT_GLOBS,
    NARROWED_LISTS,
    NARROWED_PATH_LISTS = NARROWED_SOCKETS + 1, /* the first so many */
};

struct narrowed_layer {
    struct strings of[NARROWED_LISTS];
    bool limits_writes, limits_sockets; /* to those that are listed */
    bool keeps_home;                    /* the limit is only on what reaches the host */
};

enum {
    NARROWED_MOST_LAYERS = 32
};

/* A zeroed one takes nothing away. */
struct narrowed {
    struct narrowed_layer layers[NARROWED_MOST_LAYERS];
    size_t count;
    struct command_sets commands; /* of those layers that have any */
};

/* Where writes are limited, the command changes its own copy of such a folder, as of /tmp. */
bool narrowed_is_scratch(const struct view_entry *entry);

/* Whether any layer hides, protects or limits writes. */
bool narrowed_limits_files(const struct narrowed *narrowed);

/* Whether a layer keeps a path from being written that the jail with this view would let be. */
bool narrowed_limits_write(const struct narrowed *narrowed, const struct view *view,
                           const char *path);

/* The entry of that list that holds `path`, or with `or_below`, one that `path` holds. Or NULL. */
const char *narrowed_find(const struct narrowed *narrowed, enum narrowed_list list,
                          const char *path, bool or_below);

/* Reading appends. */
void narrowed_transfer(struct codec *codec, struct narrowed *narrowed);

/* Appends copies of the layers of `more`. False if memory ran out, or they do not fit. */
MUST_USE bool narrowed_append(struct narrowed *narrowed, const struct narrowed *more);

void narrowed_clear(struct narrowed *narrowed);
