#include "conf/claude_settings.h"

#include "base/path.h"
#include "conf/claude_permissions.h"
#include "conf/json_keys.h"
#include "conf/values.h"

#include <fnmatch.h>
#include <string.h>

static bool has_any_key(json_t *object, const char *keys)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (value_lists(keys, json_object_iter_key(at)))
            return true;
    return false;
}

static bool is_in_claude_folder(const char *file)
{
    return !fnmatch("/*.claude/settings*.json", file, 0) && strstr(file, "/.claude/settings");
}

static bool is_whole_file(const struct json_place *place)
{
    const char *schema = json_string_value(json_object_get(place->root, "$schema"));
    return has_any_key(place->root, "sandbox,permissions") ||
           (schema && strstr(schema, "claude-code-settings")) ||
           (is_in_claude_folder(place->file) && !has_any_key(place->root, "network,filesystem"));
}

bool claude_settings_recognise(const struct json_place *place)
{
    return json_is_object(place->root) &&
           (is_whole_file(place) ||
            has_any_key(place->root, "enabled,excludedCommands,autoAllowBashIfSandboxed,"
                                     "allowUnsandboxedCommands,failIfUnavailable"));
}

static bool is_home(const char *folder)
{
    char real[PATH_MAX];
    char home[PATH_MAX];
    const char *named = getenv("HOME");
    return named && realpath(named, home) && realpath(folder, real) && !strcmp(real, home);
}

/*
 * Where relative paths start, with wildcards escaped: for a project's settings its root, and for
 * the user's ~/.claude. Empty for a file elsewhere, whose paths start at the working directory.
 */
static void find_base(const char *file, char base[PATH_MAX])
{
    char folder[PATH_MAX];
    base[0] = '\0';
    text_format(folder, sizeof folder, "%s", file);
    if (!is_in_claude_folder(folder) || !path_to_parent(folder) || !path_to_parent(folder))
        return;
    for (const char *at = folder; *at; at++)
        text_append(base, PATH_MAX, strchr("*?[", *at) ? "[%c]" : "%c", *at);
    if (is_home(folder))
        text_format(base, PATH_MAX, "~/.claude");
}

/* Few who write `.env` in their own settings mean ~/.claude/.env, so a denial counts at both. */
static bool add_rebased(const struct json_place *place, enum option_id id,
                        const struct setting *setting, const char *base)
{
    const char *value = setting->value;
    char path[PATH_MAX];
    bool is_path = option_table[id].validate == value_check_path;
    if (!is_path || !base[0] || strchr("/~$", value[0]))
        return config_add(place->config, id, span_of(value), setting->source, place->err);
    if (!path_join(path, base, value))
        return fail(place->err, "%s: the path is too long", setting->source);
    return config_add(place->config, id, span_of(path), setting->source, place->err) &&
           (base[0] != '~' || !option_only_restricts(id) ||
            config_add(place->config, id, span_of(value), setting->source, place->err));
}

static bool load_sandbox(const struct json_place *place, json_t *sandbox, const char *base)
{
    struct config written = {0};
    struct json_place inner = *place;
    inner.config = &written;
    inner.root = sandbox;
    inner.outer = sandbox == place->root ? NULL : "sandbox";
    bool loaded = json_keys_load(&inner, sandbox);
    config_forget(&written, OPTION_ONLY_LISTED_WRITES); /* there the workspace is always writable */
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; loaded && i < written.settings[id].count; i++)
            loaded = add_rebased(place, id, &written.settings[id].items[i], base);
    config_clear(&written);
    return loaded;
}

/* The other sections are Claude Code's own. One of ours among them must not be dropped. */
static bool check_other_sections(const struct json_place *place)
{
    for (void *at = json_object_iter(place->root); at;
         at = json_object_iter_next(place->root, at)) {
        struct json_place inner = *place;
        inner.key = json_object_iter_key(at);
        if (!value_lists("sandbox,permissions,env,agent", inner.key) &&
            json_keys_include(inner.key))
            return json_reject(&inner, "in Claude Code's settings this belongs inside \"sandbox\"");
    }
    return true;
}

bool claude_settings_load(const struct json_place *place)
{
    char base[PATH_MAX];
    find_base(place->file, base);
    if (!is_whole_file(place))
        return load_sandbox(place, place->root, base);
    json_t *sandbox = json_object_get(place->root, "sandbox");
    json_t *permissions = json_object_get(place->root, "permissions");
    return check_other_sections(place) && (!sandbox || load_sandbox(place, sandbox, base)) &&
           (!permissions || claude_permissions_load(place, permissions, base));
}
