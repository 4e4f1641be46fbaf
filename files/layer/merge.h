/*
 * A project has further home layers from version 0.2.0, which gave one to each concurrent run, and
 * from runs that could not share the usual one.
 */
#pragma once

#include "files/layer/layer.h"

/*
 * Moves the content of those that no run holds into `layer`, which must not be mounted. Of two
 * versions of a path the newer one wins, and the other is set aside. What fails is tried next time.
 */
void layer_merge_homes(const struct layer *layer, const struct project *project);
