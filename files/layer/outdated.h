/* Files of the home layer that hide a version which the user has changed since. */
#pragma once

#include "files/layer/layer.h"

/*
 * Sets such files aside, so that the jail sees the user's. Where that cannot be done, as in a layer
 * that is mounted, a notice names them. It looks at settings, and not into package caches.
 */
void layer_outdated_settle(const struct layer *layer, const char *home, bool is_mounted,
                           bool is_quiet);
