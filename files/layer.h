/*
 * Folders that take the writes of an overlay mount. Each holds `upper`, `work` and a `lock`,
 * because two mounts must never share one.
 */
#pragma once

#include "conf/project.h"

struct layer {
    int lock; /* -1 if the layer is not held */
    bool is_throwaway;
    char path[PATH_MAX];
};

/* The first of the project's home layers that no other run holds. */
MUST_USE bool layer_take_home(struct layer *layer, const struct project *project, bool throwaway,
                              struct error *err);

/* The project's one layer for --overlay. */
MUST_USE bool layer_take_workspace(struct layer *layer, const struct project *project,
                                   struct error *err);

/* Readies the layer for a mount on `lower`. Changes that it already holds stay. */
MUST_USE bool layer_prepare(const struct layer *layer, const char *lower, struct error *err);

/* Once it is mounted: removes what the last mount left, and makes this one's scratch removable. */
void layer_tidy(const struct layer *layer);

bool layer_holds_changes(const struct layer *layer);

MUST_USE bool layer_empty(const struct layer *layer, struct error *err);

void layer_release(struct layer *layer);

/* Empties all home layers. Fails if a run holds one. */
MUST_USE bool layer_discard_homes(const struct project *project, struct error *err);
