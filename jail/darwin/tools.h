/* All that the back end needs of macOS itself. The rest is POSIX, and is also tested on Linux. */
#pragma once

#include "base/process.h"
#include "proxy/clients.h"

#include <sys/types.h>

extern const char sandbox_tool[], log_tool[];

/* Finds who, in a process group, holds a socket. */
bool tools_find_owner(pid_t group, const struct client_socket *socket, struct process *found);
