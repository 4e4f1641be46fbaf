/* Init's program, which this binary carries as data. */
#pragma once

#include "base/text.h"

/* Empty in a build with sanitizers. */
struct span init_image_bytes(void);

/* A copy in memory to execute, or -1 where the system or `ulimit -f` allows none. */
MUST_USE int init_image_open(void);
