#include "cli/change.h"

static int host_port(const struct invocation *invocation)
{
    return change_with_words(invocation, "host-port");
}

const struct command command_host_port = {
    .name = "host-port",
    .summary = "show a port of the host in a running jail",
    .usage = "Usage: sandy-net host-port [OPTIONS] N\n",
    .run = host_port,
};
