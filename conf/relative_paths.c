#include "conf/relative_paths.h"

#include "conf/pac_setting.h"
#include "conf/values.h"

#include <string.h>

/* A program's name is no path. */
static const char *find_program_path(const char *rule)
{
    rule += strspn(rule, " \t");
    bool is_quoted = rule[0] == '\'' || rule[0] == '"';
    const char *end = rule + is_quoted + strcspn(rule + is_quoted, is_quoted ? "/'\"" : "/ \t");
    return *end == '/' ? rule + is_quoted : NULL;
}

const char *relative_paths_find(enum option_id id, const char *value)
{
    bool is_command = id == OPTION_ALLOW_COMMAND || id == OPTION_DENY_COMMAND;
    const char *path = is_command                                      ? find_program_path(value)
                       : id == OPTION_SECRET_FILE                      ? strchr(value, '=') + 1
                       : id == OPTION_UPSTREAM_PAC                     ? pac_setting_path(value)
                       : option_table[id].validate == value_check_path ? value
                                                                       : NULL;
    return path && !strchr("/~$", path[0]) ? path : NULL;
}

static bool add_from(struct config *config, enum option_id id, struct setting setting,
                     const struct project *project, const char *folder, struct error *err)
{
    const char *path = relative_paths_find(id, setting.value);
    char moved[PATH_MAX];
    if (!path)
        return config_add(config, id, span_of(setting.value), setting.source, err);
    if (!project_relative_path(project, folder, path, moved))
        return fail(err, "%s: the path is too long", setting.source);
    AUTO_FREE char *value = text_new("%.*s%s", (int)(path - setting.value), setting.value, moved);
    return value ? config_add(config, id, span_of(value), setting.source, err) : fail_memory(err);
}

bool relative_paths_merge(struct config *config, const struct config *written,
                          const struct project *project, const char *folder, struct error *err)
{
    if (!strcmp(folder, project->directory))
        return config_merge(config, written, err);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; i < written->settings[id].count; i++)
            if (!add_from(config, id, written->settings[id].items[i], project, folder, err))
                return false;
    return true;
}

bool relative_paths_restrict(struct config *config, const struct project *project,
                             const char *folder, struct error *err)
{
    if (!strcmp(folder, project->directory))
        return true;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct settings *settings = &config->settings[id];
        for (size_t i = 0, count = option_only_restricts(id) ? settings->count : 0; i < count; i++)
            if (relative_paths_find(id, settings->items[i].value) &&
                !add_from(config, id, settings->items[i], project, folder, err))
                return false;
    }
    return true;
}
