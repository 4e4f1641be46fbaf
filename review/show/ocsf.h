/* Records as events of the Open Cybersecurity Schema Framework. docs/ocsf.md has the mapping. */
#pragma once

#include "review/show/runs.h"

/* Appends one line of ASCII. `run` is the record's, or NULL. `version` is sandy-net's. */
void ocsf_write(const struct record *record, const struct run *run, const char *version,
                struct buffer *out);
