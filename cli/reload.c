#include "base/fd.h"
#include "cli/change.h"

static int reload(const struct invocation *invocation)
{
    struct error err;
    AUTO_CLOSE int fd = change_connect(invocation, &err);
    return command_status(change_request(fd, "reload",
                                         config_value(&invocation->config, OPTION_UPSTREAM_PROXY),
                                         &err),
                          &err);
}

const struct command command_reload = {
    .name = "reload",
    .summary = "make a running jail read its settings again",
    .usage = "Usage: sandy-net reload [OPTIONS]\n",
    .run = reload,
};
