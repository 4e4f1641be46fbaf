/* What the command line asks of one run. */
#pragma once

#include "conf/sources.h"

struct run_request {
    const struct config *config;
    const struct sources *sources; /* of the config, for reloads */
    char *const *command;
    char *arguments; /* of this process, in one piece */
    size_t arguments_length;
    int launched;       /* unless -1, gets the offset of stderr at the launch, and is closed */
    size_t first_shown; /* of `command`: the words before it only start the user's own */
};
