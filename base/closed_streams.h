/* Standard streams that were closed when the program started. */
#pragma once

#include "base/compiler.h"

/* Puts /dev/null there. Otherwise the audit log could become descriptor 1. */
MUST_USE bool closed_streams_fill(void);

/* Whether that was done for `fd`. */
bool closed_streams_has(int fd);
