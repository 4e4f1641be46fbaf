/* What `serve` shares with the command `diff`. */
#pragma once

#include "cli/overlay_changes.h"

/* Prints the selected changes that the review has read, and the held ones. */
MUST_USE bool diff_print(const struct review *review, const struct project *project, bool as_json,
                         struct error *err);
