#include "conf/request_policy.h"

#include <string.h>

/* A secret turns inspection on for all hosts, so that a misdirected stand-in is logged. */
static bool inspects_all(const struct config *config)
{
    return config_flag(config, OPTION_INSPECT) || config_flag(config, OPTION_REFUSE_OPAQUE) ||
           config->settings[OPTION_SECRET].count || config->settings[OPTION_STRIP_FIELD].count;
}

static const struct settings *ceiling_rules(const struct config *config)
{
    static const struct settings none;
    const struct admin_policy *admin = config->admin;
    return admin && admin->bounds[OPTION_ALLOW] ? &admin->ceiling.settings[OPTION_ALLOW_REQUEST]
                                                : &none;
}

bool request_policy_needs_ca(const struct config *config)
{
    return inspects_all(config) || config->settings[OPTION_ALLOW_REQUEST].count ||
           config->settings[OPTION_DENY_REQUEST].count || ceiling_rules(config)->count;
}

static bool add_rules(struct request_rules *rules, const struct settings *given, struct error *err)
{
    if (given->count && !(rules->items = calloc(given->count, sizeof *rules->items)))
        return fail_memory(err);
    for (; rules->count < given->count; rules->count++) {
        const struct setting *setting = &given->items[rules->count];
        struct request_rule *rule = &rules->items[rules->count];
        struct rule_origin origin = {setting->value, setting->source, NULL};
        if (!ruleset_copy_origin(&rules->hosts, &origin))
            return fail_memory(err);
        if (!request_rule_parse(span_of(origin.text), rule, err))
            return fail_within(err, "%s", setting->source);
        rule->origin = origin;
        if (!ruleset_add(&rules->hosts, &rule->hosts, rule->origin))
            return fail_memory(err);
    }
    ruleset_finish(&rules->hosts);
    return true;
}

static const struct rule_origin *overlapping_rule(const struct request_rules *rules,
                                                  const struct rule *exempt)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules_overlap(&rules->items[i].hosts, exempt))
            return &rules->items[i].origin;
    return NULL;
}

static const char *overlapping_secret(const struct settings *secrets, const struct rule *exempt)
{
    for (size_t i = 0; i < secrets->count; i++) {
        struct rule hosts;
        const char *given = secrets->items[i].value;
        if (rule_parse(span_of(strchr(given, '=') + 1), &hosts, &(struct error){0}) &&
            rules_overlap(&hosts, exempt))
            return given;
    }
    return NULL;
}

static bool add_exemption(struct request_policy *policy, const struct config *config,
                          const struct setting *setting, struct error *err)
{
    struct rule exempt;
    if (!rule_parse(span_of(setting->value), &exempt, err))
        return fail_within(err, "%s", setting->source);
    const struct rule_origin *rule = overlapping_rule(&policy->ceiling, &exempt);
    rule = rule ? rule : overlapping_rule(&policy->deny, &exempt);
    rule = rule ? rule : overlapping_rule(&policy->allow, &exempt);
    if (rule)
        return fail(err,
                    "%s: %s cannot be exempt from inspection, which the request rule '%s' needs, "
                    "from %s",
                    setting->source, setting->value, rule->text, rule->source);
    const char *secret = overlapping_secret(&config->settings[OPTION_SECRET], &exempt);
    if (secret)
        return fail(err, "%s: %s cannot be exempt from inspection, which the secret '%s' needs",
                    setting->source, setting->value, secret);
    return ruleset_add(&policy->exempt, &exempt,
                       (struct rule_origin){setting->value, setting->source, NULL}) ||
           fail_memory(err);
}

bool request_policy_build(struct request_policy *policy, const struct config *config,
                          struct error *err)
{
    *policy = (struct request_policy){
        .inspects_all = inspects_all(config),
        .refuses_opaque = config_flag(config, OPTION_REFUSE_OPAQUE),
    };
    const struct settings *stripped = &config->settings[OPTION_STRIP_FIELD];
    for (size_t i = 0; i < stripped->count; i++)
        if (!strings_add(&policy->stripped_fields, stripped->items[i].value))
            return fail_memory(err);
    if (!add_rules(&policy->allow, &config->settings[OPTION_ALLOW_REQUEST], err) ||
        !add_rules(&policy->deny, &config->settings[OPTION_DENY_REQUEST], err) ||
        !add_rules(&policy->ceiling, ceiling_rules(config), err))
        return false;
    const struct settings *exempt = &config->settings[OPTION_NO_INSPECT];
    for (size_t i = 0; i < exempt->count; i++)
        if (!add_exemption(policy, config, &exempt->items[i], err))
            return false;
    ruleset_finish(&policy->exempt);
    return true;
}

void request_policy_clear(struct request_policy *policy)
{
    free(policy->allow.items);
    free(policy->deny.items);
    free(policy->ceiling.items);
    ruleset_clear(&policy->ceiling.hosts);
    ruleset_clear(&policy->allow.hosts);
    ruleset_clear(&policy->deny.hosts);
    ruleset_clear(&policy->exempt);
    strings_clear(&policy->stripped_fields);
    *policy = (struct request_policy){0};
}

static bool names(const struct ruleset *set, const struct endpoint *target)
{
    return ruleset_match(set, &target->host, target->port);
}

bool request_policy_covers(const struct request_policy *policy, const struct endpoint *target)
{
    return policy->refuses_opaque || (policy->allow.count && names(&policy->allow.hosts, target)) ||
           (policy->deny.count && names(&policy->deny.hosts, target)) ||
           (policy->ceiling.count && names(&policy->ceiling.hosts, target));
}

bool request_policy_inspects(const struct request_policy *policy, const struct endpoint *target)
{
    return (policy->inspects_all || request_policy_covers(policy, target)) &&
           !names(&policy->exempt, target);
}

static bool has_path_for(const struct request_rules *rules, const struct endpoint *target)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].path.count && rule_matches(&rules->items[i].hosts, target))
            return true;
    return false;
}

bool request_policy_judges_path(const struct request_policy *policy, const struct endpoint *target)
{
    return has_path_for(&policy->allow, target) || has_path_for(&policy->deny, target) ||
           has_path_for(&policy->ceiling, target);
}

const struct rule_origin *request_rules_match(const struct request_rules *rules,
                                              const struct endpoint *target,
                                              const struct request_facts *request, bool loosely)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rule_matches(&rules->items[i].hosts, target) &&
            request_rule_matches(&rules->items[i], request, loosely))
            return &rules->items[i].origin;
    return NULL;
}
