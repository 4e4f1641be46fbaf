/* The back ends that Linux has. */
#include "jail/jail.h"

#include "jail/container/backend.h"
#include "jail/wasi/backend.h"

const struct backend *jail_backend_for(const struct config *config)
{
    if (config_is(config, OPTION_BACKEND, "native"))
        return jail_backend();
    return config_is(config, OPTION_BACKEND, "wasi") ? wasi_backend() : container_backend();
}
