/* The exit statuses that are sandy-net's own. From 124 on they follow env(1) and timeout(1). */
#pragma once

#include <sys/wait.h>

enum {
    EXIT_DENIED = 123,
    EXIT_TIMED_OUT = 124,
    EXIT_REFUSED = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* As a shell gives it. */
static inline int exit_status_of(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : EXIT_SIGNAL_BASE + WTERMSIG(wait_status);
}
