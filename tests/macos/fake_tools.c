/* In the place of jail/darwin/tools.c. The tests put the two fakes in the workspace. */
#include "jail/darwin/tools.h"

const char sandbox_tool[] = "./sandbox-exec";
const char log_tool[] = "./log";

bool tools_find_owner(pid_t group, const struct client_socket *socket, struct process *found)
{
    (void)group, (void)socket, (void)found;
    return false;
}
