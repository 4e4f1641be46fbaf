/* The supervisor's side of a container: prepares its folder, and starts the runner. */
#pragma once

#include "jail/linux/launcher.h"

extern const struct launcher container_launcher;
