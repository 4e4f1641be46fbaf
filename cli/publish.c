#include "cli/change.h"

static int publish(const struct invocation *invocation)
{
    return change_with_words(invocation, "publish");
}

const struct command command_publish = {
    .name = "publish",
    .summary = "show a running jail's port on the host",
    .usage = "Usage: sandy-net publish [OPTIONS] N[:JAILPORT]\n",
    .run = publish,
};
