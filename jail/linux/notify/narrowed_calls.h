/*
 * Judges the calls of an inner jail that write. Its mounts are the barrier. This explains them, and
 * keeps the file guard from doing for the command what that may not do itself.
 */
#pragma once

#include "files/held/run.h"
#include "jail/linux/notify/call_paths.h"
#include "jail/linux/notify/call_sources.h"

/* True if the call has been answered. */
MUST_USE bool narrowed_calls_answer(const struct call_source *source, struct violations *violations,
                                    const struct reported_call *reported,
                                    const struct call_path found[2], const bool is_described[2]);

/*
 * Before a call on a held path goes ahead: a copy that was mounted after an inner jail began is
 * read-only there. False if that jail does not see the copy.
 */
MUST_USE bool narrowed_calls_open_copy(const struct call_source *source,
                                       const struct held_run *held, const char *path);
