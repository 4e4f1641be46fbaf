#include "cli/enter/launch.h"

#include "base/fd.h"
#include "cli/call_foreground.h"
#include "cli/enter/container.h"
#include "cli/enter/tools.h"
#include "cli/settings.h"
#include "environment/jail_settings.h"
#include "environment/providers/tools.h"
#include "files/entered.h"
#include "jail/jail.h"

#include <string.h>

enum {
    OWN_WORDS = 5 /* that come before the user's command */
};

static bool add_words(const struct entry *entry, const struct session_order *order,
                      struct strings *words)
{
    const char *shell = config_value(&entry->settings, OPTION_SHELL);
    return strings_add_all(words, (const char *const[OWN_WORDS + 1]){ENTERED_PROGRAM, ENTERED_WORD,
                                                                     order->step, order->flags,
                                                                     shell ? shell : "", NULL}) &&
           strings_add_all(words, (const char *const *)order->command);
}

static bool uses_nix(const struct detected *detected, const struct strings *tools)
{
    char path[PATH_MAX];
    bool may_use = detect_may_use_nix(detected);
    for (size_t i = 0; i < tools->count; i++)
        may_use |= tools_is_flake(tools->items[i]);
    return may_use && (path_find_program("nix", path) || path_find_program("devenv", path));
}

static bool has_other_store(const struct config *settings)
{
    const struct settings *sockets = &settings->settings[OPTION_UNIX_SOCKET];
    const char *folder = getenv("NIX_STORE_DIR");
    for (size_t i = 0; i < sockets->count; i++)
        if (strstr(sockets->items[i].value, "daemon-socket"))
            return true;
    return folder && folder[0] && strcmp(folder, "/nix/store") != 0;
}

/* The links that lead there are in the user's home, which the jail may not see. */
static const char *find_channels(const struct project *project, char *real)
{
    char path[PATH_MAX];
    return path_join(path, project->home, ".nix-defexpr/channels") && realpath(path, real) &&
                   path_is_within(real, "/nix/store")
               ? real
               : "";
}

/* Without a jail the project's files would be evaluated outside one. */
static bool give_own_options(struct entry *entry, const struct jail_settings *settings,
                             struct error *err)
{
    char shared[PATH_MAX];
    bool has_image = config_value(&entry->run.given, OPTION_IMAGE) ||
                     config_value(&entry->settings, OPTION_IMAGE);
    return claim_locate_shared(entry, shared, err) &&
           entry_give(entry, OPTION_ENTER_FOLDER, shared, "enter", err) &&
           entry_give(entry, OPTION_NAME, entry->name, "enter", err) &&
           (!config_is(&entry->settings, OPTION_IF_UNAVAILABLE, "warn") ||
            entry_give(entry, OPTION_IF_UNAVAILABLE, "fail", "enter", err)) &&
           (!settings->uses_nix || has_image || has_other_store(&entry->settings) ||
            entry_give(entry, OPTION_NIX_STORE, "true", "enter", err));
}

static bool prepare(struct entry *entry, const struct claim *claim, struct error *err)
{
    const struct project *project = &entry->run.project;
    char channels[PATH_MAX];
    struct detected detected;
    AUTO_STRINGS struct strings tools = {0};
    struct jail_settings settings = {entry->name, project->workspace,
                                     config_value(&entry->settings, OPTION_ENVIRONMENT),
                                     .nix_channels = find_channels(project, channels)};
    if (!detect_environment(settings.choice, project->directory, project->workspace, &detected,
                            err) ||
        !tools_give_options(entry, &tools, err) ||
        (detected.provider == &provider_devcontainer &&
         !container_give_options(entry, &detected, err)))
        return false;
    settings.tools = tools;
    settings.uses_nix = uses_nix(&detected, &tools);
    return give_own_options(entry, &settings, err) &&
           jail_settings_write(&settings, claim->shared, err) &&
           settings_load(&command_run, &entry->run, err);
}

int launch_jail(struct entry *entry, struct claim *claim, const struct session_order *order)
{
    AUTO_STRINGS struct strings words = {0};
    struct error err;
    if (!prepare(entry, claim, &err) || !(add_words(entry, order, &words) || fail_memory(&err)))
        return command_status(false, &err);
    fd_close(&claim->shared);
    entry->run.rest = words.items;
    entry->run.run_lock = claim->owner;
    entry->run.first_shown = *order->command ? OWN_WORDS : 0;
    pid_t original = getpid();
    int status = command_run.run(&entry->run);
    if (getpid() != original)
        _exit(status);
    return status;
}

int launch_session(struct entry *entry, struct claim *claim, const struct session_order *order)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings variables = {0};
    const char *terminal = getenv("TERM");
    struct error err;
    if (!add_words(entry, order, &words) ||
        (order->variables && !strings_add_all(&variables, order->variables)) ||
        (order->has_terminal && terminal &&
         !strings_adopt(&variables, text_new("TERM=%s", terminal))))
        return command_status(fail_memory(&err), &err);
    struct call_order call_order = {.command = words,
                                    .directory = entry->run.project.directory,
                                    .set = variables,
                                    .has_terminal = order->has_terminal};
    struct call call;
    call_foreground(&call, fd_take(&claim->control), &call_order, -1);
    json_decref(call_finish(&call, false));
    call_close(&call);
    return call.end.status;
}
