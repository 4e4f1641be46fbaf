#include "base/fd.h"
#include "cli/change.h"

#include <poll.h>

static int stop(const struct invocation *invocation)
{
    struct error err;
    AUTO_CLOSE int fd = change_connect(invocation, &err);
    bool stopped = change_request(fd, "stop", NULL, &err);
    if (stopped) /* the connection closes when the jail is gone */
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
    return command_status(stopped, &err);
}

const struct command command_stop = {
    .name = "stop",
    .summary = "end a running jail: TERM, then KILL after 2 s",
    .usage = "Usage: sandy-net stop [OPTIONS]\n",
    .run = stop,
};
