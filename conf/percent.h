/* Percent-encoding, as in URLs (RFC 3986, section 2.1). */
#pragma once

#include "base/text.h"

/* The byte that %XX at the start of `text` stands for, or -1. */
int percent_escaped_byte(struct span text);
