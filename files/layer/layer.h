/*
 * Folders that take the writes of an overlay mount. Each holds `upper`, `work` and a `lock`,
 * because two mounts must never share one.
 */
#pragma once

#include "conf/project.h"

#include <sys/stat.h>

#define LAYER_OF_WORKSPACE "overlay"
#define LAYER_SET_ASIDE "replaced"
#define LAYER_NIX_STORE "nix" /* in a home layer; see files/entered.h */

enum {
    LAYER_MOST_HOMES = 1024 /* of each kind */
};

struct layer {
    int lock; /* -1 if the layer is not held */
    bool is_throwaway;
    char path[PATH_MAX];
};

/* The layer at STATE/NAME. `how` is flock's. One that is held fails with the code EWOULDBLOCK. */
MUST_USE bool layer_take(struct layer *layer, const char *state, const char *name, int how,
                         struct error *err);

/* An empty home layer that no other run holds. For the lasting one, see home_layer.h. */
MUST_USE bool layer_take_throwaway(struct layer *layer, const struct project *project,
                                   struct error *err);

/* The project's one layer for --overlay. */
MUST_USE bool layer_take_workspace(struct layer *layer, const struct project *project,
                                   struct error *err);

/* Readies the layer for a mount on `lower`. Changes that it already holds stay. */
MUST_USE bool layer_prepare(const struct layer *layer, const char *lower, struct error *err);

/* After layer_prepare: removes what the last mount left. */
void layer_tidy(const struct layer *layer);

/* Once it is mounted: the kernel makes its scratch folder so that not even `rm -r` could enter. */
void layer_open_up_scratch(const struct layer *layer);

bool layer_holds_changes(const struct layer *layer);

/* Whether the file has an owner or a group that the jail lacks, so that no overlay can copy it. */
bool layer_is_unmapped(const struct stat *status);

/* Whether a copy of it that the user owns gives the jail no more access than it has. */
bool layer_may_write(int parent, const char *name, const struct stat *status);

/* Moves an entry to the layer's LAYER_SET_ASIDE, named after `path`. Failure leaves errno set. */
MUST_USE bool layer_set_aside(const struct layer *layer, int parent, const char *name,
                              const char *path);

MUST_USE bool layer_empty(const struct layer *layer, struct error *err);

void layer_release(struct layer *layer);

/* Empties all home layers. Fails if a run holds one. */
MUST_USE bool layer_discard_homes(const struct project *project, struct error *err);
