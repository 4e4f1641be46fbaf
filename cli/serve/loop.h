/*
 * Serves one client on the standard streams. It polls by itself, since libuv takes no regular file
 * for input, and its loop would not survive the forks.
 */
#pragma once

#include "cli/commands.h"

/* Returns the exit status. */
int serve_loop(const struct invocation *invocation);
