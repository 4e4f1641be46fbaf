#include "cli/change.h"

static int deny(const struct invocation *invocation)
{
    return change_with_words(invocation, "deny");
}

const struct command command_deny = {
    .name = "deny",
    .summary = "deny hosts in a running jail, and cut their connections",
    .usage = "Usage: sandy-net deny [OPTIONS] RULE...\n",
    .run = deny,
};
