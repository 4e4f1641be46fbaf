/* --backend wasi. docs/backends.md says what it enforces. */
#pragma once

#include "jail/backend.h"

/* Inside the native jail, or else as unjailed.h describes. The first call forks to find out. */
const struct backend *wasi_backend(void);
