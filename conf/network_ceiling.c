#include "conf/network_ceiling.h"

#include "conf/request_rule.h"

#include <string.h>

const struct rule_origin network_ceiling_origin = {"ceiling", ADMIN_POLICY_FILE,
                                                   "only its administrator can allow this"};

static bool add_wide(struct network_ceiling *ceiling, const struct rule *rule)
{
    struct rule *wide = array_grow(ceiling->wide, ceiling->wide_count, sizeof *wide);
    if (!wide)
        return false;
    ceiling->wide = wide;
    wide[ceiling->wide_count++] = *rule;
    return true;
}

static bool add_rules(struct network_ceiling *ceiling, struct ruleset *set,
                      const struct config *config, enum option_id id, struct error *err)
{
    for (size_t i = 0; i < config->settings[id].count; i++) {
        const struct setting *setting = &config->settings[id].items[i];
        struct span text = span_of(setting->value);
        struct rule rule;
        if (id == OPTION_ALLOW_REQUEST)
            request_rule_split(text, &(struct span){0}, &text, &(struct span){0});
        if (!rule_parse(text, &rule, err))
            return fail_within(err, "%s", setting->source);
        if (!ruleset_add(set, &rule, (struct rule_origin){setting->value, setting->source, NULL}) ||
            ((id == OPTION_ALLOW || id == OPTION_ALLOW_REQUEST) && !add_wide(ceiling, &rule)))
            return fail_memory(err);
    }
    ruleset_finish(set);
    return true;
}

bool network_ceiling_build(struct network_ceiling *ceiling, const struct admin_policy *admin,
                           struct error *err)
{
    *ceiling = (struct network_ceiling){0};
    if (!admin)
        return true;
    ceiling->bounds_hosts = admin->bounds[OPTION_ALLOW];
    ceiling->bounds_private = admin->bounds[OPTION_ALLOW_PRIVATE];
    ceiling->names_parent = admin->bounds[OPTION_UPSTREAM_PROXY];
    const struct config *lists = &admin->ceiling;
    return add_rules(ceiling, &ceiling->hosts, lists, OPTION_ALLOW, err) &&
           add_rules(ceiling, &ceiling->request_hosts, lists, OPTION_ALLOW_REQUEST, err) &&
           add_rules(ceiling, &ceiling->private_hosts, lists, OPTION_ALLOW_PRIVATE, err) &&
           add_rules(ceiling, &ceiling->denied, &admin->own, OPTION_DENY, err);
}

void network_ceiling_clear(struct network_ceiling *ceiling)
{
    ruleset_clear(&ceiling->hosts);
    ruleset_clear(&ceiling->private_hosts);
    ruleset_clear(&ceiling->request_hosts);
    ruleset_clear(&ceiling->denied);
    free(ceiling->wide);
    *ceiling = (struct network_ceiling){0};
}

bool network_ceiling_admits_all_requests(const struct network_ceiling *ceiling,
                                         const struct endpoint *target)
{
    return !ceiling->bounds_hosts || ruleset_match(&ceiling->hosts, &target->host, target->port);
}

bool network_ceiling_admits(const struct network_ceiling *ceiling, const struct endpoint *target)
{
    return network_ceiling_admits_all_requests(ceiling, target) ||
           ruleset_match(&ceiling->request_hosts, &target->host, target->port);
}

bool network_ceiling_admits_private(const struct network_ceiling *ceiling,
                                    const struct endpoint *target, const struct ip *address)
{
    return !ceiling->bounds_private ||
           ruleset_match(&ceiling->private_hosts, &target->host, target->port) ||
           ruleset_match_address(&ceiling->private_hosts, address, target->port) ||
           ruleset_match_address(&ceiling->hosts, address, target->port) ||
           ruleset_match_address(&ceiling->request_hosts, address, target->port);
}

bool network_ceiling_check_parent(const struct network_ceiling *ceiling,
                                  const struct endpoint *parent, struct error *err)
{
    char name[ENDPOINT_TEXT_SIZE];
    if (ceiling->names_parent || (network_ceiling_admits_all_requests(ceiling, parent) &&
                                  !ruleset_match(&ceiling->denied, &parent->host, parent->port)))
        return true;
    error_set(err, "%s does not permit %s, which is set as the parent proxy", ADMIN_POLICY_FILE,
              endpoint_format(parent, name));
    return fail_advising(err, "Give --upstream-proxy none, or ask its administrator to set "
                              "network.upstreamProxy.");
}

/* A wider rule is of use as long as some of it is left. */
static bool is_denied(const struct network_ceiling *ceiling, const struct rule *rule)
{
    bool is_one_host = rule->kind == RULE_NETWORK
                           ? rule->prefix_bits == 8 * rule->host.address.length
                           : rule->kind == RULE_NAME;
    unsigned port = rule->first_port == rule->last_port ? rule->first_port : RULESET_EVERY_PORT;
    return is_one_host && ruleset_match(&ceiling->denied, &rule->host, port);
}

static bool reaches_under(const struct network_ceiling *ceiling, const struct rule *rule)
{
    if (network_ceiling_admits(ceiling, &(struct endpoint){rule->host, rule->first_port}))
        return true;
    for (size_t i = 0; i < ceiling->wide_count; i++)
        if (rules_overlap(&ceiling->wide[i], rule))
            return true;
    return false;
}

bool network_ceiling_check_rules(const struct network_ceiling *ceiling,
                                 const struct settings *rules, struct error *err)
{
    bool restricts = ceiling->bounds_hosts || ceiling->denied.ports_by_key.count;
    for (size_t i = 0; restricts && i < rules->count; i++) {
        struct rule rule;
        const struct setting *setting = &rules->items[i];
        if (rule_parse(span_of(setting->value), &rule, err) &&
            (is_denied(ceiling, &rule) || !reaches_under(ceiling, &rule)))
            return fail(err, "%s: %s does not permit %s", setting->source, ADMIN_POLICY_FILE,
                        setting->value);
    }
    return true;
}
