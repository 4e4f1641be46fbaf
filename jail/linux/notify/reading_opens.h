/*
 * wasmer 7 opens every file for writing too, and so cannot read one that is read-only. In its
 * jail such a call gets the file for reading, and only an actual write fails.
 */
#pragma once

#include "jail/linux/notify/call_paths.h"

/* Returns the descriptor to answer with, or -1 for a call that is to go its usual way. */
MUST_USE int reading_opens_answer(const struct reported_call *reported,
                                  const struct call_path *found);
