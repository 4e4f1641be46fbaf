/* A process in a jail, as the log names it. */
#pragma once

#include <limits.h>

struct process {
    unsigned pid;
    unsigned ppid; /* if it has started no program itself, the nearest ancestor that has */
    unsigned call; /* of `exec`; 0 for none, and where nobody has looked */
    char exe[PATH_MAX];
};
