/* SHA-256, for the names of projects and the approval of their settings. */
#pragma once

#include "base/text.h"

enum {
    DIGEST_TEXT_SIZE = 65
};

/* Of the parts joined, in hex. */
void digest_text(const struct span *parts, size_t count, char out[DIGEST_TEXT_SIZE]);
