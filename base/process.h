/* A process in a jail, as the log names it. */
#pragma once

#include <limits.h>

struct process {
    unsigned pid;
    unsigned ppid; /* if it has started no program itself, the nearest ancestor that has */
    char exe[PATH_MAX];
};
