#include "cli/change.h"

static int allow(const struct invocation *invocation)
{
    return change_with_words(invocation, "allow");
}

const struct command command_allow = {
    .name = "allow",
    .summary = "allow more hosts in a running jail",
    .usage = "Usage: sandy-net allow [OPTIONS] RULE...\n",
    .run = allow,
};
