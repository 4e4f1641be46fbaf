#include "conf/policy.h"

#include "conf/pac_setting.h"
#include "conf/values.h"

#include <string.h>

enum {
    LONGEST_JUDGED_PATH = 8192
};

/* From each rule to its message. The strongest source wins. */
static bool index_remarks(struct map *remarks, const struct settings *pairs)
{
    for (size_t i = pairs->count; i-- > 0;) {
        char *pair = pairs->items[i].value;
        struct span rule = {pair, strcspn(pair, " ")};
        if (pair[rule.length] && !map_get(remarks, rule) &&
            !map_add(remarks, rule, pair + rule.length + 1))
            return false;
    }
    return true;
}

static bool add_rules(struct ruleset *set, const struct config *config, enum option_id id,
                      struct error *err)
{
    const struct settings *settings = &config->settings[id];
    struct map remarks = {0};
    bool added = index_remarks(&remarks, &config->settings[OPTION_DENY_REASON]) || fail_memory(err);
    for (size_t i = 0; added && i < settings->count; i++) {
        const struct setting *setting = &settings->items[i];
        struct rule_origin origin = {setting->value, setting->source,
                                     map_get(&remarks, span_of(setting->value))};
        struct rule rule;
        added = (rule_parse(span_of(setting->value), &rule, err) ||
                 fail_within(err, "%s", setting->source)) &&
                (ruleset_add(set, &rule, origin) || fail_memory(err));
    }
    map_clear(&remarks, NULL);
    ruleset_finish(set);
    return added;
}

bool policy_build(struct policy *policy, const struct config *config, struct error *err)
{
    *policy = (struct policy){.is_permissive = config_is(config, OPTION_LEVEL, "permissive"),
                              .asks = config_flag(config, OPTION_ASK)};
    return add_rules(&policy->allow, config, OPTION_ALLOW, err) &&
           add_rules(&policy->deny, config, OPTION_DENY, err) &&
           add_rules(&policy->allow_private, config, OPTION_ALLOW_PRIVATE, err) &&
           network_ceiling_build(&policy->ceiling, config->admin, err) &&
           request_policy_build(&policy->requests, config, err);
}

void policy_clear(struct policy *policy)
{
    ruleset_clear(&policy->allow);
    ruleset_clear(&policy->deny);
    ruleset_clear(&policy->allow_private);
    request_policy_clear(&policy->requests);
    network_ceiling_clear(&policy->ceiling);
    parent_chain_clear(&policy->chain);
    strings_clear(&policy->ca_files);
}

struct counted_policy {
    size_t references;
    struct policy policy;
};

/* A jail that can reach nothing has no use for a parent. */
static bool check_parents(const struct policy *policy, struct error *err)
{
    const struct parent *parents[] = {&policy->chain.for_tunnels, &policy->chain.for_plain_http};
    bool has_network = policy->allow.ports_by_key.count || policy->requests.allow.count ||
                       policy->is_permissive || policy->asks;
    for (size_t i = 0; has_network && !policy->has_pac && i < COUNT_OF(parents); i++)
        if (parents[i]->protocol && !parents[i]->fault &&
            !network_ceiling_check_parent(&policy->ceiling, &parents[i]->endpoint, err))
            return false;
    return true;
}

static bool add_connection_settings(struct policy *policy, const struct config *config,
                                    const struct strings *ca_files, const struct policy *running,
                                    struct error *err)
{
    policy->has_ca = request_policy_needs_ca(config);
    policy->has_pac =
        running ? running->has_pac : pac_setting_is_on(config_value(config, OPTION_UPSTREAM_PAC));
    policy->connect_timeout_ms = value_thousandths(config_value(config, OPTION_CONNECT_TIMEOUT));
    for (size_t i = 0; i < ca_files->count; i++)
        if (!strings_add(&policy->ca_files, ca_files->items[i]))
            return fail_memory(err);
    return parent_chain_build(&policy->chain, config, err);
}

static bool keep_launch_settings(struct policy *policy, const struct policy *running,
                                 struct error *err)
{
    struct request_policy *requests = &policy->requests;
    policy->is_permissive = running->is_permissive;
    policy->has_ca = running->has_ca;
    requests->inspects_all =
        running->has_ca && (requests->inspects_all || running->requests.inspects_all);
    bool has_request_rules = requests->allow.count || requests->deny.count ||
                             requests->ceiling.count || requests->refuses_opaque ||
                             requests->stripped_fields.count;
    return running->has_ca || !has_request_rules ||
           fail(err,
                "request rules need a restart, since this jail was started without inspection");
}

const struct policy *policy_new(const struct config *config, const struct strings *ca_files,
                                const struct policy *running, struct error *err)
{
    struct counted_policy *counted = malloc(sizeof *counted);
    if (!counted) {
        error_set(err, "out of memory");
        return NULL;
    }
    struct policy *policy = &counted->policy;
    if (!policy_build(policy, config, err) ||
        !add_connection_settings(policy, config, ca_files, running, err) ||
        (running && !keep_launch_settings(policy, running, err)) || !check_parents(policy, err)) {
        policy_clear(policy);
        free(counted);
        return NULL;
    }
    counted->references = 1;
    policy->allocation = counted;
    return policy;
}

const struct policy *policy_retain(const struct policy *policy)
{
    policy->allocation->references++;
    return policy;
}

void policy_release(const struct policy **policy)
{
    struct counted_policy *counted = *policy ? (*policy)->allocation : NULL;
    *policy = NULL;
    if (counted && --counted->references == 0) {
        policy_clear(&counted->policy);
        free(counted);
    }
}

/* An IPv4 rule also covers the IPv6 addresses that lead to the same machine. */
static const struct rule_origin *match_any_spelling(const struct ruleset *set,
                                                    const struct ip *address, unsigned port)
{
    const struct rule_origin *rule = ruleset_match_address(set, address, port);
    struct ip embedded;
    if (!rule && ip_embedded_v4(address, &embedded))
        return ruleset_match_address(set, &embedded, port);
    return rule;
}

struct judgement policy_judge(const struct policy *policy, const struct endpoint *target)
{
    unsigned denied_on = target->port ? target->port : RULESET_EVERY_PORT;
    const struct rule_origin *rule = ruleset_match(&policy->deny, &target->host, denied_on);
    if (!rule && host_is_address(&target->host))
        rule = match_any_spelling(&policy->deny, &target->host.address, denied_on);
    if (!rule && !network_ceiling_admits(&policy->ceiling, target))
        rule = &network_ceiling_origin;
    if (rule)
        return (struct judgement){.ruling = RULING_DENIED, .rule = rule};

    rule = ruleset_match(&policy->allow, &target->host, target->port);
    if (!rule && (rule = ruleset_match(&policy->requests.allow.hosts, &target->host, target->port)))
        return (struct judgement){.ruling = RULING_ALLOWED, .rule = rule, .is_per_request = true};
    enum ruling unlisted = policy->is_permissive ? RULING_TOLERATED
                           : policy->asks        ? RULING_ASK
                                                 : RULING_NOT_ALLOWED;
    return (struct judgement){.ruling = rule ? RULING_ALLOWED : unlisted, .rule = rule};
}

struct judgement policy_judge_address(const struct policy *policy, const struct endpoint *target,
                                      const struct ip *address, const struct own_addresses *own)
{
    const struct rule_origin *rule = match_any_spelling(&policy->deny, address, target->port);
    if (rule)
        return (struct judgement){.ruling = RULING_DENIED, .rule = rule};

    const char *address_class = address_guard_classify(address, own);
    if (address_class && !network_ceiling_admits_private(&policy->ceiling, target, address))
        return (struct judgement){.ruling = RULING_PRIVATE_ADDRESS,
                                  .rule = &network_ceiling_origin,
                                  .address_class = address_class};
    if (!address_class || ruleset_match(&policy->allow_private, &target->host, target->port) ||
        match_any_spelling(&policy->allow_private, address, target->port) ||
        ruleset_match_address(&policy->allow, address, target->port) ||
        (host_is_address(&target->host) &&
         ruleset_match_address(&policy->requests.allow.hosts, address, target->port)))
        return (struct judgement){.ruling = RULING_ALLOWED};
    return (struct judgement){.ruling = RULING_PRIVATE_ADDRESS, .address_class = address_class};
}

static struct judgement judge_decoded(const struct policy *policy, const struct endpoint *target,
                                      const struct request_facts *request)
{
    const struct rule_origin *rule =
        request_rules_match(&policy->requests.deny, target, request, true);
    if (!rule && !network_ceiling_admits_all_requests(&policy->ceiling, target) &&
        !request_rules_match(&policy->requests.ceiling, target, request, false))
        rule = &network_ceiling_origin;
    if (rule)
        return (struct judgement){.ruling = RULING_DENIED, .rule = rule};
    struct judgement of_host = policy_judge(policy, target);
    if (!of_host.is_per_request)
        return (struct judgement){.ruling = RULING_ALLOWED, .rule = of_host.rule};
    rule = request_rules_match(&policy->requests.allow, target, request, false);
    enum ruling unlisted = policy->is_permissive ? RULING_TOLERATED : RULING_NOT_ALLOWED;
    return (struct judgement){.ruling = rule ? RULING_ALLOWED : unlisted, .rule = rule};
}

struct judgement policy_judge_request(const struct policy *policy, const struct endpoint *target,
                                      struct request_facts request)
{
    if (!request_policy_judges_path(&policy->requests, target))
        return judge_decoded(policy, target, &request);
    char decoded[LONGEST_JUDGED_PATH];
    const char *ambiguity = request.path.length > sizeof decoded
                                ? "more than 8 KiB"
                                : request_path_decode(request.path, decoded, &request.path.length);
    request.path.data = decoded;
    return ambiguity ? (struct judgement){.ruling = RULING_AMBIGUOUS, .ambiguity = ambiguity}
                     : judge_decoded(policy, target, &request);
}
