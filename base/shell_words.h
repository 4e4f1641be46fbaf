/* Splits text into words at white space. Quotes group, as in a shell; nothing is expanded. */
#pragma once

#include "base/list.h"
#include "base/text.h"

/* A backslash stays, for a glob. `is_closed` says whether every quote ends. False without memory.
 */
MUST_USE bool shell_words_split(struct span text, struct strings *words, bool *is_closed);
