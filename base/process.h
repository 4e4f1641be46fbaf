/* A process in a jail, as the log names it. */
#pragma once

#include <limits.h>

struct process {
    unsigned pid;
    char exe[PATH_MAX];
};
