#include "conf/presets.h"

#include "conf/json_keys.h"

#include <string.h>

#include "presets_data.h"

static json_t *load_presets(void)
{
    return json_loadb((const char *)presets_data, sizeof presets_data, 0, NULL);
}

bool presets_add_groups(struct config *config, struct error *err)
{
    json_auto_t *presets = load_presets();
    struct json_place place = {config, "built in", "groups", NULL, err};
    return presets ? json_add_pairs(&place, OPTION_GROUP, json_object_get(presets, "groups"))
                   : fail_memory(err);
}

static bool add_agent(struct config *config, const char *name, struct error *err)
{
    json_auto_t *presets = load_presets();
    json_t *agents = json_object_get(presets, "agents");
    const char *rules;
    const char *variable;
    if (json_unpack(agents, "{s:{s:s,s:s}}", name, "allow", &rules, "folderVariable", &variable) <
        0) {
        error_set(err, "unknown agent '%s'; known are:", name);
        for (void *at = json_object_iter(agents); at; at = json_object_iter_next(agents, at))
            text_append(err->text, sizeof err->text, " %s", json_object_iter_key(at));
        return false;
    }
    char source[64];
    char assignment[128];
    text_format(source, sizeof source, "--agent %s", name);
    text_format(assignment, sizeof assignment, "%s=" AGENT_FOLDER_IN_JAIL, variable);
    return config_add(config, OPTION_ALLOW, span_of(rules), source, err) &&
           config_add(config, OPTION_ENV, span_of(assignment), source, err);
}

static bool add_members(struct config *config, enum option_id id, const struct setting *use,
                        struct error *err)
{
    char source[1024];
    text_format(source, sizeof source, "%s in %s", use->value, use->source);
    const struct settings *groups = &config->settings[OPTION_GROUP];
    bool found = false;
    for (size_t i = 0; i < groups->count; i++) {
        struct span name = {groups->items[i].value, strcspn(groups->items[i].value, " ")};
        if (!span_equals_nocase(name, use->value + 1))
            continue;
        found = true;
        if (!config_add(config, id, span_of(groups->items[i].value + name.length), source, err))
            return false;
    }
    return found || fail(err, "%s: there is no group '%s'; `sandy-net explain` lists them",
                         use->source, use->value);
}

static bool expand_groups(struct config *config, enum option_id id, bool *has_built_in,
                          struct error *err)
{
    struct config before = {0};
    before.settings[id] = config->settings[id];
    config->settings[id] = (struct settings){0};
    bool expanded = true;
    for (size_t i = 0; expanded && i < before.settings[id].count; i++) {
        const struct setting *setting = &before.settings[id].items[i];
        if (setting->value[0] != '@')
            expanded = config_add(config, id, span_of(setting->value), setting->source, err);
        else
            expanded = (*has_built_in || (*has_built_in = presets_add_groups(config, err))) &&
                       add_members(config, id, setting, err);
    }
    config_clear(&before);
    return expanded;
}

bool presets_expand(struct config *config, struct error *err)
{
    const char *agent = config_value(config, OPTION_AGENT);
    bool has_built_in = false;
    return (!agent || add_agent(config, agent, err)) &&
           expand_groups(config, OPTION_ALLOW, &has_built_in, err) &&
           expand_groups(config, OPTION_DENY, &has_built_in, err) &&
           expand_groups(config, OPTION_ALLOW_PRIVATE, &has_built_in, err);
}
