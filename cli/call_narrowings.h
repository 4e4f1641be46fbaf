/* Makes the paths of narrowings absolute, and expands their globs. */
#pragma once

#include "conf/project.h"

#include <jansson.h>

/* `given` is an array, or NULL. Returns a new one without those that narrow nothing, or NULL. */
MUST_USE json_t *call_narrowings_expand(json_t *given, const struct project *project,
                                        struct error *err);
