/* SHA-256, and SHA-1 for the formats that need it. */
#pragma once

#include "base/text.h"

enum {
    DIGEST_BYTES = 32,
    DIGEST_SHA1_BYTES = 20,
    DIGEST_TEXT_SIZE = 65,
};

/* Of the parts joined; the second in hex. */
void digest_bytes(const struct span *parts, size_t count, uint8_t digest[DIGEST_BYTES]);
void digest_text(const struct span *parts, size_t count, char out[DIGEST_TEXT_SIZE]);
void digest_sha1_bytes(const struct span *parts, size_t count, uint8_t digest[DIGEST_SHA1_BYTES]);
void digest_sha1_text(const struct span *parts, size_t count, char out[DIGEST_TEXT_SIZE]);
