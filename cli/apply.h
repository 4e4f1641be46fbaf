/* What `serve` shares with the command `apply`. */
#pragma once

#include "cli/overlay_changes.h"

struct apply_manner {
    bool is_forced, prints_json;
};

/* Applies and prints the selected changes of an open review. Sets `status` to 1 if any is refused.
 */
MUST_USE bool apply_review(struct review *review, struct apply_manner manner, int *status,
                           struct error *err);
