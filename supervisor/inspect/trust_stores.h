/* Gets the trust stores for a run: those that were kept, or else new ones. */
#pragma once

#include "ca/authority.h"
#include "ca/stores_image.h"

/* Fills an empty image. Clear it also after a failure. */
MUST_USE bool trust_stores_get(struct stores_image *image, const struct authority *authority,
                               const struct config *config, const struct project *project,
                               struct error *err);
