#include "cli/enter/main_settings.h"

#include "cli/settings.h"
#include "conf/command_rule.h"
#include "conf/relative_paths.h"

#include <string.h>
#include <unistd.h>

static bool is_rule_on_path(enum option_id id)
{
    return option_lists_paths(id) && id != OPTION_CONFIG && id != OPTION_UPSTREAM_CA &&
           id != OPTION_EXTRA_CA && id != OPTION_UNIX_SOCKET;
}

/* `top` is the other checkout, as a path from the working directory there. */
static bool move_one(struct config *given, enum option_id id, struct setting setting,
                     const struct project *from, const char *top, struct error *err)
{
    const char *path = relative_paths_find(id, setting.value);
    char absolute[PATH_MAX];
    if (!path)
        return config_add(given, id, span_of(setting.value), setting.source, err);
    if (!project_absolute_path(from, path, absolute, err))
        return false;
    path_normalise(absolute);
    bool is_inside = is_rule_on_path(id) && path_is_within(absolute, from->workspace);
    AUTO_FREE char *value =
        is_inside ? text_new("%s%s", top, path_relative_to(absolute, from->workspace))
                  : text_new("%.*s%s", (int)(path - setting.value), setting.value, absolute);
    if (!value)
        return fail_memory(err);
    /* What is hidden there stays so, wherever the jail is. */
    return config_add(given, id, span_of(value), setting.source, err) &&
           (!is_inside || id != OPTION_HIDE ||
            config_add(given, id, span_of(absolute), setting.source, err));
}

static bool move_command_rule(struct config *given, enum option_id id, struct setting setting,
                              const struct project *from, const struct project *to,
                              struct error *err)
{
    AUTO_FREE char *text = command_rule_move(setting.value, from, to->workspace, err);
    return text && config_add(given, id, span_of(text), setting.source, err);
}

bool main_settings_move_paths(struct config *given, const struct config *written,
                              const struct project *from, const struct project *to,
                              struct error *err)
{
    char top[PATH_MAX];
    if (!project_relative_path(to, to->workspace, "./", top))
        return fail(err, "the path of the working directory is too long");
    given->listed_rules += written->listed_rules;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; i < written->settings[id].count; i++)
            if (!(id == OPTION_ALLOW_COMMAND || id == OPTION_DENY_COMMAND
                      ? move_command_rule(given, id, written->settings[id].items[i], from, to, err)
                      : move_one(given, id, written->settings[id].items[i], from, top, err)))
                return false;
    return true;
}

static bool is_same_content(const struct buffer *a, const struct buffer *b)
{
    return buffer_length(a) == buffer_length(b) &&
           (!buffer_length(a) ||
            !memcmp(buffer_span(a).data, buffer_span(b).data, buffer_length(a)));
}

/* Sets *is_same. A broken file of the tree's is reported when the tree's settings are loaded. */
static bool approve_if_same(const struct project_settings *approved, const struct project *tree,
                            bool *is_same, struct error *err)
{
    struct project_settings own;
    *is_same = project_settings_load(&own, tree, tree->workspace, &(struct error){0}) &&
               is_same_content(&own.json, &approved->json) &&
               is_same_content(&own.rules, &approved->rules);
    bool fine = !*is_same || !own.needs_approval || project_settings_approve(&own, tree, err);
    project_settings_clear(&own);
    return fine;
}

static bool add_folder(struct config *given, const struct project *checkout, const char *folder,
                       const struct project *tree, struct error *err)
{
    struct project_settings settings;
    struct config written = {0};
    bool is_same = false;
    bool is_added =
        project_settings_load(&settings, checkout, folder, err) &&
        (!settings.needs_approval || settings_ask_for_trust(&settings, checkout, err)) &&
        (strcmp(folder, checkout->workspace) != 0 ||
         approve_if_same(&settings, tree, &is_same, err)) &&
        (is_same || (relative_paths_merge(&written, &settings.config, checkout, folder, err) &&
                     main_settings_move_paths(given, &written, checkout, tree, err)));
    config_clear(&written);
    project_settings_clear(&settings);
    return is_added;
}

bool main_settings_add(struct config *given, const struct project *tree, const char *path,
                       struct error *err)
{
    struct project checkout;
    bool is_added = (chdir(path) == 0 || fail_errno(err, "cannot enter")) &&
                    project_locate(&checkout, path, err);
    for (char folder[PATH_MAX] = ""; is_added && project_next_folder(&checkout, folder);)
        is_added = add_folder(given, &checkout, folder, tree, err);
    if (!is_added)
        return fail_within(err, "the main checkout %s", path);
    return chdir(tree->directory) == 0 || fail_errno(err, "cannot enter %s", tree->directory);
}
