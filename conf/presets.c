#include "conf/presets.h"

#include "conf/agents.h"
#include "conf/json_option.h"
#include "conf/request_rule.h"

#include <string.h>

#include "presets_json.h"

static json_t *load_presets(void)
{
    return json_loadb((const char *)presets_json, sizeof presets_json, 0, NULL);
}

bool presets_add_groups(struct config *config, struct error *err)
{
    json_auto_t *presets = load_presets();
    struct json_place place = {config, "built in", "groups", NULL, err, presets, NULL};
    return presets ? json_add_pairs(&place, OPTION_GROUP, json_object_get(presets, "groups"))
                   : fail_memory(err);
}

static bool add_agent(struct config *config, const char *name, struct error *err)
{
    const struct agent *agent = agent_find(name, err);
    char source[64];
    char assignment[128];
    text_format(source, sizeof source, SOURCE_AGENT "%s", name);
    if (!agent || !config_add(config, OPTION_ALLOW, span_of(agent->allow), source, err))
        return false;
    /* For `check` to show. The plan gives the variable this name of the folder, or its usual one.
     */
    text_format(assignment, sizeof assignment, "%s=" AGENT_FOLDER_IN_JAIL,
                agent->folders->variable);
    return agent->folders->below[0] ||
           config_add(config, OPTION_ENV, span_of(assignment), source, err);
}

/* A value, split around a place where a rule or a group stands. */
struct rule_context {
    struct span before, word, after;
};

static bool add_with_rule(struct config *config, enum option_id id,
                          const struct rule_context *rule_context, struct span rule,
                          const char *source, struct error *err)
{
    char *value = text_new("%.*s%.*s%.*s", (int)rule_context->before.length,
                           rule_context->before.data, (int)rule.length, rule.data,
                           (int)rule_context->after.length, rule_context->after.data);
    bool added = value ? config_add(config, id, span_of(value), source, err) : fail_memory(err);
    free(value);
    return added;
}

static bool add_members(struct config *config, enum option_id id,
                        const struct rule_context *rule_context, const char *used_in,
                        struct error *err)
{
    char group[256];
    char source[1024];
    text_format(group, sizeof group, "%.*s", (int)rule_context->word.length,
                rule_context->word.data);
    text_format(source, sizeof source, "%s in %s", group, used_in);
    const struct settings *groups = &config->settings[OPTION_GROUP];
    bool found = false;
    for (size_t i = 0; i < groups->count; i++) {
        const char *pair = groups->items[i].value;
        struct span name = {pair, strcspn(pair, " ")};
        if (!span_equals_nocase(name, group + 1))
            continue;
        found = true;
        if (!add_with_rule(config, id, rule_context, span_of(pair + name.length + 1), source, err))
            return false;
    }
    return found ||
           fail(err, "%s: there is no group '%s'; `sandy-net explain` lists them", used_in, group);
}

static bool expand_setting(struct config *config, enum option_id id, const struct setting *setting,
                           bool *has_built_in, struct error *err)
{
    struct span rules = span_of(setting->value);
    struct rule_context rule_context = {.before = {setting->value, 0}, .after = span_of("")};
    if (id == OPTION_SECRET)
        rules = span_from(rules, span_find(rules, "=") + 1);
    if (id == OPTION_ALLOW_REQUEST || id == OPTION_DENY_REQUEST)
        request_rule_split(rules, &(struct span){0}, &rules, &rule_context.after);
    rule_context.before.length = (size_t)(rules.data - setting->value);
    bool expanded = true;
    while (expanded && span_next_word(&rules, RULE_SEPARATORS, &rule_context.word))
        if (rule_context.word.data[0] != '@')
            expanded =
                add_with_rule(config, id, &rule_context, rule_context.word, setting->source, err);
        else
            expanded = (*has_built_in || (*has_built_in = presets_add_groups(config, err))) &&
                       add_members(config, id, &rule_context, setting->source, err);
    return expanded;
}

static bool expand_groups(struct config *config, enum option_id id, bool *has_built_in,
                          struct error *err)
{
    struct config before = {0};
    before.settings[id] = config->settings[id];
    config->settings[id] = (struct settings){0};
    bool expanded = true;
    for (size_t i = 0; expanded && i < before.settings[id].count; i++)
        expanded = expand_setting(config, id, &before.settings[id].items[i], has_built_in, err);
    config_clear(&before);
    return expanded;
}

bool presets_expand(struct config *config, struct error *err)
{
    const char *agent = config_value(config, OPTION_AGENT);
    bool has_built_in = false;
    static const enum option_id with_rules[] = {
        OPTION_ALLOW,  OPTION_DENY,          OPTION_ALLOW_PRIVATE, OPTION_NO_INSPECT,
        OPTION_SECRET, OPTION_ALLOW_REQUEST, OPTION_DENY_REQUEST,
    };
    bool expanded = !agent || add_agent(config, agent, err);
    for (size_t i = 0; expanded && i < COUNT_OF(with_rules); i++)
        expanded = expand_groups(config, with_rules[i], &has_built_in, err);
    return expanded;
}
