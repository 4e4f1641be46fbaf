#include "cli/commands.h"

#include "cli/confirm.h"

static bool trust_folder(const struct invocation *invocation, const char *folder, bool *has_asked,
                         struct error *err)
{
    struct project_settings settings;
    bool fine = project_settings_load(&settings, &invocation->project, folder, err);
    *has_asked |= settings.needs_approval;
    if (fine && settings.needs_approval)
        fine = confirm_trust(&settings, &invocation->project,
                             config_flag(&invocation->config, OPTION_YES), err);
    project_settings_clear(&settings);
    return fine;
}

static int trust(const struct invocation *invocation)
{
    struct error err;
    bool has_asked = false;
    for (char folder[PATH_MAX] = ""; project_next_folder(&invocation->project, folder);)
        if (!trust_folder(invocation, folder, &has_asked, &err))
            return command_status(false, &err);
    if (!has_asked)
        notice("nothing in this project needs approval");
    return EXIT_SUCCESS;
}

const struct command command_trust = {
    .name = "trust",
    .summary = "approve this project's .sandy folder",
    .usage = "Usage: sandy-net trust [OPTIONS]\n"
             "\n"
             "Shows what the project's settings grant, and approves them until their next edit.\n",
    .run = trust,
};
