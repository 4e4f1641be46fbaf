/* The random key that a project's stand-ins are derived from, so that they last. */
#pragma once

#include "base/digest.h"
#include "conf/project.h"

/* Makes it if the project has none. */
MUST_USE bool stand_in_key_load(const struct project *project, uint8_t key[DIGEST_BYTES],
                                struct error *err);
