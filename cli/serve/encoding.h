/* Bytes as the protocol's strings, and back. Those that return JSON give NULL if memory ran out. */
#pragma once

#include "base/buffer.h"
#include "cli/serve/request.h"

/* Each byte that is not part of a UTF-8 character becomes U+FFFD. */
MUST_USE json_t *encoding_to_text(struct span bytes);

MUST_USE json_t *encoding_to_json(struct span bytes, bool as_base64);

/* The length without a last character that further bytes could complete. */
size_t encoding_whole_length(struct span bytes);

/* Appends the bytes of a string parameter, which may be absent. */
MUST_USE bool encoding_read_param(struct request *request, const char *name, bool is_base64,
                                  struct buffer *bytes);
