#include "cli/settings.h"

#include "cli/confirm.h"
#include "cli/kept_fds.h"
#include "conf/auto_secrets.h"
#include "conf/ceiling.h"
#include "conf/presets.h"
#include "jail/jail.h"

bool settings_ask_for_trust(const struct project_settings *settings, const struct project *project,
                            struct error *err)
{
    return confirm_trust(settings, project, false, err) ||
           fail(err, "this project's %s is not trusted; review it with `sandy-net trust`",
                settings->name);
}

static bool show_anyway(const struct project_settings *settings, const struct project *project,
                        struct error *err)
{
    (void)project, (void)err;
    notice("this project's %s is not trusted yet; what follows holds after `sandy-net trust`",
           settings->name);
    return true;
}

static bool load_if_usable(struct invocation *invocation, struct error *err)
{
    struct sources sources = {.project = &invocation->project, .given = &invocation->given};
    AUTO_STRINGS struct strings remarks = {0};
    if (sources_load(&invocation->config, &sources, &remarks, err) &&
        presets_expand(&invocation->config, err))
        return true;
    notice("going on without the configuration files: %s", err->text);
    config_clear(&invocation->config);
    return config_merge(&invocation->config, &invocation->given, err) &&
           presets_expand(&invocation->config, err);
}

bool settings_load(const struct command *command, struct invocation *invocation, struct error *err)
{
    for (char **file = invocation->rest; command == &command_check && *file; file++)
        if (!config_add(&invocation->given, OPTION_CONFIG, span_of(*file), "the command line", err))
            return false;
    if (command == &command_ui && !*invocation->rest &&
        !config_add(&invocation->given, OPTION_ALL_PROJECTS, span_of("true"), "ui", err))
        return false;
    if (command == &command_run && jail_backend()->can_keep_fds &&
        !kept_fds_add_named(&invocation->given, invocation->rest, err))
        return false;
    if (command->settings == SETTINGS_IF_USABLE)
        return load_if_usable(invocation, err);
    if (command->settings == SETTINGS_UNUSED)
        return config_merge(&invocation->config, &invocation->given, err);

    struct sources sources = {&invocation->project,
                              &invocation->given,
                              NULL,
                              false,
                              command->settings == SETTINGS_TO_OBEY ? settings_ask_for_trust
                                                                    : show_anyway,
                              invocation->default_level};
    AUTO_STRINGS struct strings remarks = {0};
    if (!sources_load(&invocation->config, &sources, &remarks, err) ||
        !presets_expand(&invocation->config, err) ||
        (command != &command_proxy &&
         !auto_secrets_expand(&invocation->config, &invocation->project, err)) ||
        !ceiling_check(&invocation->config, &invocation->project, err))
        return false;
    /* There is no jail to give a stand-in to. */
    for (enum option_id id = OPTION_SECRET;
         command == &command_proxy && id <= OPTION_SECRET_COMMAND; id++)
        config_forget(&invocation->config, id);
    for (size_t i = 0; i < remarks.count; i++)
        notice("%s", remarks.items[i]);
    return true;
}
