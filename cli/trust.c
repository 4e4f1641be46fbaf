#include "cli/commands.h"

#include "cli/confirm.h"

static int trust(const struct invocation *invocation)
{
    struct project_settings settings;
    struct error err;
    bool fine = project_settings_load(&settings, &invocation->project, &err);
    if (fine && settings.needs_approval)
        fine = confirm_trust(&settings, &invocation->project,
                             config_flag(&invocation->config, OPTION_YES), &err);
    else if (fine)
        notice("nothing in this project needs approval");
    project_settings_clear(&settings);
    return command_status(fine, &err);
}

const struct command command_trust = {
    .name = "trust",
    .summary = "approve this project's .sandy folder",
    .usage = "Usage: sandy-net trust [OPTIONS]\n"
             "\n"
             "Shows what the project's settings grant, and approves them until their next edit.\n",
    .run = trust,
};
