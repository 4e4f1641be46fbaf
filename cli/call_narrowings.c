#include "cli/call_narrowings.h"

#include "conf/command_rule.h"
#include "conf/narrowing.h"
#include "files/given_paths.h"

#include <unistd.h>

static bool replace_paths(struct narrowing *narrowing, const struct given_paths *paths,
                          struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (!option_lists_paths(id))
            continue;
        config_forget(&narrowing->config, id);
        for (size_t i = 0; i < paths->of[id].count; i++) {
            char path[PATH_MAX];
            text_format(path, sizeof path, "%s", paths->of[id].items[i]);
            /* The jail has the last word. This only lets the supervisor refuse early, and by name.
             */
            if (id == OPTION_WRITE && !path_is_within(path, "/tmp") && access(path, F_OK) == 0)
                (void)!path_resolve(paths->of[id].items[i], path, NULL);
            if (!config_add(&narrowing->config, id, span_of(path), "a path", err))
                return false;
        }
    }
    return true;
}

static bool add_globs(struct strings *globs, const struct strings *more, struct error *err)
{
    return !more->count || strings_add_all(globs, (const char *const *)more->items) ||
           fail_memory(err);
}

static bool replace_programs(struct config *config, const struct project *project,
                             struct error *err)
{
    struct config before = {0};
    bool is_added = true;
    for (enum option_id id = OPTION_ALLOW_COMMAND; is_added && id <= OPTION_DENY_COMMAND; id++) {
        before.settings[id] = config->settings[id];
        config->settings[id] = (struct settings){0};
        for (size_t i = 0; is_added && i < before.settings[id].count; i++) {
            const struct setting *rule = &before.settings[id].items[i];
            AUTO_FREE char *text = command_rule_move(rule->value, project, project->workspace, err);
            is_added = text && config_add(config, id, span_of(text), rule->source, err);
        }
    }
    config_clear(&before);
    return is_added;
}

static bool expand_one(json_t *object, const struct project *project, json_t *expanded,
                       struct error *err)
{
    AUTO_NARROWING struct narrowing narrowing = {0};
    struct given_paths paths = {0};
    bool is_read = narrowing_read(&narrowing, object, err) &&
                   given_paths_expand(&paths, &narrowing.config, project, err) &&
                   replace_paths(&narrowing, &paths, err) &&
                   add_globs(&narrowing.hide_globs, &paths.globs[OPTION_HIDE], err) &&
                   add_globs(&narrowing.protect_globs, &paths.globs[OPTION_PROTECT], err) &&
                   replace_programs(&narrowing.config, project, err);
    given_paths_clear(&paths);
    if (!is_read || narrowing_is_empty(&narrowing))
        return is_read;
    json_t *written = narrowing_write(&narrowing, err);
    return written && (json_array_append_new(expanded, written) == 0 || fail_memory(err));
}

json_t *call_narrowings_expand(json_t *given, const struct project *project, struct error *err)
{
    json_auto_t *expanded = json_array();
    if (!expanded)
        error_set(err, "out of memory");
    for (size_t i = 0; i < json_array_size(given); i++)
        if (!expand_one(json_array_get(given, i), project, expanded, err))
            return NULL;
    return json_incref(expanded);
}
