#include "conf/sources.h"

#include "conf/admin_policy.h"
#include "conf/relative_paths.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* The jail must not change what a later run reads, nor read a password. */
static bool add_source(struct config *config, const struct config *source, const char *path,
                       bool protect, struct error *err)
{
    /* upstreamProxy and parentProxy are one setting, so the stronger source wins across both. */
    if (source->settings[OPTION_UPSTREAM_HTTP].count ||
        source->settings[OPTION_UPSTREAM_HTTPS].count)
        config_forget(config, OPTION_UPSTREAM_PROXY);
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return config_merge(config, source, err) &&
           (!is_file || !protect ||
            config_add(config, OPTION_PROTECT, span_of(path), SOURCE_HOLDS_SETTINGS, err)) &&
           (!is_file || !config_holds_password(source) ||
            config_add(config, OPTION_HIDE, span_of(path), SOURCE_HOLDS_PASSWORD, err));
}

static bool add_file(struct config *config, const char *path, bool is_named, bool may_be_pipe,
                     struct strings *remarks, struct error *err)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!document_read(path, may_be_pipe, &content, err))
        return !is_named && err->code == ENOENT && lstat(path, &(struct stat){0}) < 0;
    struct config source = {0};
    bool added = document_parse(&source, path, buffer_span(&content), remarks, err) &&
                 add_source(config, &source, path, true, err);
    config_clear(&source);
    return added;
}

static bool check_approval(const struct project_settings *settings, const struct sources *sources,
                           struct error *err)
{
    if (!settings->needs_approval)
        return true;
    if (sources->on_unapproved)
        return sources->on_unapproved(settings, sources->project, err);
    return fail(err, "this project's %s has changed or is new; review it with `sandy-net trust`",
                settings->name);
}

/* The file planner protects the .sandy of the workspace and of the working directory by itself. */
static bool protect_settings(struct config *config, const struct project_settings *settings,
                             const struct project *project, struct error *err)
{
    bool is_protected = !strcmp(settings->owner, project->workspace) ||
                        !strcmp(settings->owner, project->directory);
    return is_protected || !(buffer_length(&settings->json) + buffer_length(&settings->rules)) ||
           config_add(config, OPTION_PROTECT, span_of(settings->name), SOURCE_HOLDS_SETTINGS, err);
}

static bool add_folder(struct config *config, const struct sources *sources, const char *folder,
                       struct strings *remarks, struct error *err)
{
    const struct project *project = sources->project;
    struct project_settings settings;
    struct config source = {0};
    char path[PATH_MAX];
    bool added = project_settings_load(&settings, project, folder, err) &&
                 check_approval(&settings, sources, err) &&
                 relative_paths_merge(&source, &settings.config, project, folder, err) &&
                 path_join(path, folder, ".sandy/config.json") &&
                 add_source(config, &source, path, false, err) &&
                 protect_settings(config, &settings, project, err);
    for (size_t i = 0; added && i < settings.remarks.count; i++)
        added = strings_add(remarks, settings.remarks.items[i]) || fail_memory(err);
    config_clear(&source);
    project_settings_clear(&settings);
    return added;
}

static bool add_project(struct config *config, const struct sources *sources,
                        struct strings *remarks, struct error *err)
{
    for (char folder[PATH_MAX] = ""; project_next_folder(sources->project, folder);)
        if (!add_folder(config, sources, folder, remarks, err))
            return false;
    return true;
}

static bool add_named(struct config *config, const struct sources *sources, struct strings *remarks,
                      struct error *err)
{
    if (sources->replacement) {
        struct span line = span_trim(buffer_span(sources->replacement));
        struct config source = {0};
        bool added = (span_starts_nocase(line, "{") || span_starts_nocase(line, "\xef\xbb\xbf{") ||
                      fail(err, "--control-fd: expected a JSON object")) &&
                     document_parse(&source, "--control-fd", line, remarks, err) &&
                     add_source(config, &source, "", false, err);
        config_clear(&source);
        return added;
    }
    const struct settings *named = &sources->given->settings[OPTION_CONFIG];
    for (size_t i = 0; i < named->count; i++) {
        char path[PATH_MAX];
        if (!project_absolute_path(sources->project, named->items[i].value, path, err) ||
            !add_file(config, path, true, !sources->is_reload, remarks, err))
            return false;
    }
    return true;
}

/* A path with "../" before it may come from the root's settings, which mean only that folder. */
static bool names_directory(const struct project *project, const char *value)
{
    char path[PATH_MAX];
    if (text_starts_with(value, "../") ||
        !project_absolute_path(project, value, path, &(struct error){0}))
        return false;
    path_normalise(path);
    return !strcmp(path, project->directory);
}

/* Someone who gives `--read .` in a subfolder does not mean the folders above to be writable. */
static bool extend_read_only(struct config *config, const struct project *project,
                             enum option_id id, struct error *err)
{
    const struct settings *given = &config->settings[id];
    char root[PATH_MAX];
    for (size_t i = 0; strcmp(project->directory, project->workspace) != 0 && i < given->count; i++)
        if (names_directory(project, given->items[i].value))
            return project_relative_path(project, project->workspace, ".", root)
                       ? config_add(config, OPTION_READ, span_of(root), given->items[i].source, err)
                       : fail_errno(err, "%s", given->items[i].source);
    return true;
}

bool sources_load(struct config *config, const struct sources *sources, struct strings *remarks,
                  struct error *err)
{
    char own[PATH_MAX];
    if (!path_join(own, sources->project->state, "config.json"))
        return fail_errno(err, "cannot read the settings in %s", sources->project->state);
    return admin_policy_load(config, sources->project, remarks, err) &&
           (!sources->default_level ||
            config_add(config, OPTION_LEVEL, span_of(sources->default_level),
                       "the command's default", err)) &&
           admin_policy_add_single_values(config, err) &&
           add_file(config, own, false, false, remarks, err) &&
           relative_paths_restrict(config, sources->project, sources->project->workspace, err) &&
           add_project(config, sources, remarks, err) && add_named(config, sources, remarks, err) &&
           config_merge(config, sources->given, err) && admin_policy_add_lists(config, err) &&
           extend_read_only(config, sources->project, OPTION_READ, err) &&
           extend_read_only(config, sources->project, OPTION_PROTECT, err);
}

bool sources_list_files(const struct sources *sources, struct strings *paths)
{
    const struct project *project = sources->project;
    const struct settings *named = &sources->given->settings[OPTION_CONFIG];
    for (size_t i = 0; i < named->count; i++) {
        char path[PATH_MAX];
        if (!project_absolute_path(project, named->items[i].value, path, &(struct error){0}) ||
            !strings_add(paths, path))
            return false;
    }
    for (char folder[PATH_MAX] = ""; project_next_folder(project, folder);)
        if (!strings_adopt(paths, text_new("%s/.sandy/config.json", folder)) ||
            !strings_adopt(paths, text_new("%s/.sandy/network.conf", folder)))
            return false;
    return strings_adopt(paths, text_new("%s/config.json", project->state)) &&
           strings_add(paths, ADMIN_POLICY_FILE);
}
