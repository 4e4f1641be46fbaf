#include "supervisor/control/judge.h"

#include "conf/presets.h"
#include "conf/rule_text.h"
#include "proxy/dial/interfaces.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LOOKUP_KEPT_MS = 10000
};

struct finding {
    struct rule rule;
    const char *verdict; /* NULL until it is decided */
    char detail[512], fix[ENDPOINT_TEXT_SIZE + 32];
    const struct setting *exception; /* a deny rule that matches a part */
};

static void PRINTF_LIKE(3, 4)
    decide(struct finding *finding, const char *verdict, const char *format, ...)
{
    finding->verdict = verdict;
    va_list args;
    va_start(args, format);
    vsnprintf(finding->detail, sizeof finding->detail, format, args);
    va_end(args);
}

/* Until the first live change, only the stored settings exist. */
static const struct settings *in_force(const struct live *live, enum option_id id)
{
    return live->current.settings[id].count ? &live->current.settings[id]
                                            : &live->stored.settings[id];
}

/* A blocklist can be long, so each of its rules is parsed once for all findings. */
static void compare_with_deny_rules(const struct settings *rules, struct finding *findings,
                                    size_t count)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct setting *setting = &rules->items[i];
        struct rule denied;
        if (!rule_parse(span_of(setting->value), &denied, &(struct error){0}))
            continue;
        for (struct finding *one = findings; one < findings + count; one++)
            if (one->verdict || !rules_overlap(&denied, &one->rule))
                continue;
            else if (rule_covers(&denied, &one->rule))
                decide(one, "deny", "the deny rule '%s' from %s matches, and a deny rule wins",
                       setting->value, setting->source);
            else
                one->exception = setting;
    }
}

static void judge_many_hosts(const struct live *live, struct finding *finding)
{
    const struct settings *rules = in_force(live, OPTION_ALLOW);
    const struct rule *rule = &finding->rule;
    const char *guard = rule->kind == RULE_NETWORK
                            ? ""
                            : "the address guard still refuses hosts with a private address";
    for (size_t i = rules->count; i-- > 0;) {
        struct rule allowed;
        if (!rule_parse(span_of(rules->items[i].value), &allowed, &(struct error){0}) ||
            !rule_covers(&allowed, rule))
            continue;
        if (live->service->rules->ceiling.bounds_hosts ||
            live->service->rules->ceiling.bounds_private)
            decide(finding, "partly", "only as far as %s permits", ADMIN_POLICY_FILE);
        else
            decide(finding, "allow", "%s", guard);
        return;
    }
    decide(finding, "unlisted", "no one rule allows all of it");
}

static void ignore_wake(void *owner)
{
    (void)owner;
}

static struct judge_lookup *slot_for(struct judge *judge, const char *name, uint64_t now_ms)
{
    struct judge_lookup *oldest = judge->lookups;
    for (struct judge_lookup *slot = oldest; slot < judge->lookups + JUDGE_MOST_RULES; slot++) {
        if (!strcmp(slot->name, name))
            return slot;
        oldest = slot->began_ms < oldest->began_ms ? slot : oldest;
    }
    oldest->began_ms = now_ms - LOOKUP_KEPT_MS;
    return oldest;
}

/* NULL if memory ran out. */
static const struct lookup *look_up(struct judge *judge, uv_loop_t *loop, const struct host *host)
{
    if (!judge->lookups)
        judge->lookups = calloc(JUDGE_MOST_RULES, sizeof *judge->lookups);
    if (!judge->lookups || (!judge->resolver && !(judge->resolver = resolver_new(loop))))
        return NULL;
    struct judge_lookup *slot = slot_for(judge, host->name, uv_now(loop));
    if (uv_now(loop) - slot->began_ms >= LOOKUP_KEPT_MS) {
        lookup_cancel(&slot->lookup);
        *slot = (struct judge_lookup){.began_ms = uv_now(loop)};
        text_format(slot->name, sizeof slot->name, "%s", host->name);
        resolver_find(judge->resolver, host, &slot->lookup, (struct waker){ignore_wake, NULL});
    }
    return &slot->lookup;
}

static void refuse_address(struct finding *finding, const struct endpoint *target,
                           const struct ip *address, struct judgement judgement)
{
    char shown[IP_TEXT_SIZE];
    ip_format(address, shown);
    if (judgement.ruling == RULING_DENIED) {
        decide(finding, "deny", "its address %s is denied by the rule '%s' from %s", shown,
               judgement.rule->text, judgement.rule->source);
        return;
    }
    decide(finding, "deny", "the address guard refuses it: %s is %s", shown,
           judgement.address_class);
    if (judgement.rule)
        text_append(finding->detail, sizeof finding->detail, ", which %s does not permit",
                    judgement.rule->source);
    else
        text_format(finding->fix, sizeof finding->fix, "--allow-private %s", target->host.name);
}

/* As the gate does: one denied address refuses the host, and one that is allowed will do. */
static void judge_addresses(const struct policy *policy, const struct endpoint *target,
                            const struct answer *answer, struct finding *finding)
{
    struct interfaces interfaces = {0};
    interfaces_current(&interfaces, 0);
    bool has_allowed = false;
    for (size_t i = 0; i < answer->count && !finding->verdict; i++) {
        struct judgement judgement =
            policy_judge_address(policy, target, &answer->addresses[i], &interfaces.own);
        has_allowed |= judgement.ruling == RULING_ALLOWED;
        if (judgement.ruling == RULING_DENIED || (!has_allowed && i + 1 == answer->count))
            refuse_address(finding, target, &answer->addresses[i], judgement);
    }
    interfaces_clear(&interfaces);
}

static void judge_route(struct judge *judge, struct service *service, const struct endpoint *target,
                        struct finding *finding)
{
    const struct policy *policy = service->rules;
    bool is_name = !host_is_address(&target->host) && !host_is_loopback(&target->host);
    if (is_name && !parent_chain_bypasses(&policy->chain, target) &&
        (policy->has_pac || parent_chain_choose(&policy->chain, target, false))) {
        decide(finding, "allow", "its address was not checked, since a parent proxy %s it up",
               policy->has_pac ? "may look" : "looks");
        return;
    }
    const struct lookup *lookup = look_up(judge, &service->loop, &target->host);
    if (lookup && lookup->waiting)
        decide(finding, "pending", "its address is being looked up");
    else if (!lookup || !lookup->answer.count)
        decide(finding, "unresolved", "no address was found for this name");
    else
        judge_addresses(policy, target, &lookup->answer, finding);
}

/* No name that the policy keeps in is looked up, since that would send it out. */
static void judge_one_host(struct judge *judge, struct service *service, bool is_granted,
                           struct finding *finding)
{
    const struct rule *rule = &finding->rule;
    struct endpoint target = {rule->host,
                              rule->first_port == rule->last_port ? rule->last_port : 0};
    struct judgement judgement = policy_judge(service->rules, &target);
    if (judgement.ruling == RULING_DENIED)
        decide(finding, "deny", "denied by the rule '%s' from %s", judgement.rule->text,
               judgement.rule->source);
    else if (judgement.ruling == RULING_NOT_ALLOWED ||
             (judgement.ruling == RULING_ASK && !is_granted))
        decide(finding, "unlisted", "no rule allows it");
    if (finding->verdict)
        return;
    bool has_https = rule->first_port <= HTTPS_PORT && HTTPS_PORT <= rule->last_port;
    target.port = has_https ? HTTPS_PORT : rule->first_port;
    judge_route(judge, service, &target, finding);
    if (!finding->verdict && request_policy_covers(&service->rules->requests, &target))
        decide(finding, "partly", "request rules still decide on each request");
    else if (!finding->verdict)
        decide(finding, "allow", "%s", "");
}

static json_t *describe(struct finding *finding)
{
    char rule[RULE_TEXT_SIZE];
    char meaning[RULE_TEXT_SIZE];
    char detail[sizeof finding->detail];
    if (finding->exception && !strcmp(finding->verdict, "allow"))
        decide(finding, "partly", "the deny rule '%s' from %s still refuses a part of it",
               finding->exception->value, finding->exception->source);
    text_escape(detail, sizeof detail, finding->detail, strlen(finding->detail));
    return json_pack("{s:s,s:s,s:s,s:s,s:s*}", "rule", rule_format(&finding->rule, rule), "meaning",
                     rule_describe(&finding->rule, meaning), "verdict", finding->verdict, "detail",
                     detail, "fix", finding->fix[0] ? finding->fix : NULL);
}

static bool expand(const struct live *live, const char *words, struct config *asked,
                   struct error *err)
{
    struct config groups = {0};
    groups.settings[OPTION_GROUP] = live->stored.settings[OPTION_GROUP];
    return config_merge(asked, &groups, err) &&
           config_add(asked, OPTION_ALLOW, span_of(words), "judge", err) &&
           presets_expand(asked, err) &&
           (asked->settings[OPTION_ALLOW].count || fail(err, "no rule was given"));
}

static bool judge_rules(struct judge *judge, const struct live *live, const struct settings *rules,
                        bool is_granted, json_t *reply, struct error *err)
{
    struct finding findings[JUDGE_MOST_RULES] = {0};
    size_t count = SMALLER(rules->count, COUNT_OF(findings));
    for (size_t i = 0; i < count; i++)
        if (!rule_parse(span_of(rules->items[i].value), &findings[i].rule, err))
            return false;
    compare_with_deny_rules(in_force(live, OPTION_DENY), findings, count);
    json_auto_t *list = json_array();
    for (struct finding *one = findings; one < findings + count; one++) {
        if (!one->verdict && rule_is_one_host(&one->rule))
            judge_one_host(judge, live->service, is_granted, one);
        else if (!one->verdict)
            judge_many_hosts(live, one);
        if (json_array_append_new(list, describe(one)) < 0)
            return fail_memory(err);
    }
    return json_object_update_new(reply, json_pack("{s:O,s:I}", "rules", list, "unjudged",
                                                   (json_int_t)(rules->count - count))) == 0 ||
           fail_memory(err);
}

bool judge_answer(struct judge *judge, const struct live *live, json_t *request, json_t *reply,
                  struct error *err)
{
    const char *words = json_string_value(json_object_get(request, "value"));
    struct config asked = {0};
    bool is_done = expand(live, words ? words : "", &asked, err) &&
                   judge_rules(judge, live, &asked.settings[OPTION_ALLOW],
                               json_is_true(json_object_get(request, "granted")), reply, err);
    config_clear(&asked);
    return is_done;
}

void judge_clear(struct judge *judge)
{
    for (size_t i = 0; judge->lookups && i < JUDGE_MOST_RULES; i++)
        lookup_cancel(&judge->lookups[i].lookup);
    if (judge->resolver)
        resolver_free(judge->resolver);
    free(judge->lookups);
    *judge = (struct judge){0};
}
