/* Base64 (RFC 4648). */
#pragma once

#include "base/buffer.h"

void base64_encode(struct span bytes, struct buffer *out);

/* Skips white space, and needs no padding. Adds nothing unless all the rest is valid. */
MUST_USE bool base64_decode(struct span text, struct buffer *out);
