/* The hunks of a unified diff, safe to show on a terminal. */
#pragma once

#include "base/text.h"

#include <stdio.h>

/* False if memory ran out. */
MUST_USE bool patch_print(FILE *out, struct span old, struct span new);
