/* The back ends that Linux has. */
#include "jail/jail.h"

#include "jail/container/backend.h"

const struct backend *jail_backend_for(const struct config *config)
{
    static const struct backend other = {.unavailable = "in this build"};
    if (config_is(config, OPTION_BACKEND, "wasi"))
        return &other;
    return config_is(config, OPTION_BACKEND, "native") ? jail_backend() : container_backend();
}
