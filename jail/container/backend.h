/* --backend docker and podman. docs/backends.md says what they enforce. */
#pragma once

#include "jail/backend.h"

const struct backend *container_backend(void);
