/* Puts files out of harm's way, never deleting them, and tells the user how to get them back. */
#pragma once

#include "audit/recorder.h"
#include "conf/project.h"

struct quarantine {
    const struct project *project;
    struct recorder log;
    unsigned count;
    bool failed; /* something that could run is still in place */
};

/* Moves what is at `path`, whose folder is open as `dir`. `why` completes "moved aside, as". */
bool quarantine_move(struct quarantine *quarantine, int dir, const char *path, const char *why);

/* The same for a file that is harmless, and whose folder is about to go. It never stays in `dir`.
 */
MUST_USE bool quarantine_keep(struct quarantine *quarantine, int dir, const char *path,
                              const char *why);
