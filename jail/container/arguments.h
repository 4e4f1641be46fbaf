/* The command line that makes and starts a container. It holds no value of the jail's. */
#pragma once

#include "jail/container/engine.h"

/* False if memory ran out. */
MUST_USE bool container_arguments(const struct engine *engine, struct strings *words);
