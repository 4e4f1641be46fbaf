#include "conf/rule_text.h"

#include <string.h>

static bool is_block(const struct rule *rule)
{
    return rule->kind == RULE_NETWORK && rule->prefix_bits < 8 * rule->host.address.length;
}

static bool has_all_ports(const struct rule *rule)
{
    return rule->first_port == 1 && rule->last_port == UINT16_MAX;
}

bool rule_is_one_host(const struct rule *rule)
{
    return rule->kind == RULE_NETWORK ? !is_block(rule)
                                      : rule->kind == RULE_NAME && !strchr(rule->host.name, '*');
}

char *rule_format(const struct rule *rule, char out[RULE_TEXT_SIZE])
{
    const char *name = rule->kind == RULE_ANY ? "*" : rule->host.name;
    const char *before = rule->kind != RULE_SUBDOMAINS ? "" : rule->includes_name ? "." : "*.";
    bool has_brackets = strchr(name, ':') && !has_all_ports(rule);
    text_format(out, RULE_TEXT_SIZE, "%s%s%s", has_brackets ? "[" : before, name,
                has_brackets ? "]" : "");
    if (is_block(rule))
        text_append(out, RULE_TEXT_SIZE, "/%u", rule->prefix_bits);
    if (!has_all_ports(rule))
        text_append(out, RULE_TEXT_SIZE, ":%u", rule->first_port);
    if (!has_all_ports(rule) && rule->last_port != rule->first_port)
        text_append(out, RULE_TEXT_SIZE, "-%u", rule->last_port);
    return out;
}

char *rule_describe(const struct rule *rule, char out[RULE_TEXT_SIZE])
{
    const char *name = rule->host.name;
    if (rule->kind == RULE_ANY)
        text_format(out, RULE_TEXT_SIZE, "every host");
    else if (rule->kind == RULE_SUBDOMAINS)
        text_format(out, RULE_TEXT_SIZE, "names under %s, %s itself", name,
                    rule->includes_name ? "and" : "but not");
    else if (rule->kind == RULE_NETWORK)
        text_format(out, RULE_TEXT_SIZE, is_block(rule) ? "a block of addresses" : "one address");
    else
        text_format(out, RULE_TEXT_SIZE, "%s",
                    strchr(name, '*')   ? "names that match this pattern"
                    : strchr(name, '.') ? "exactly this name"
                                        : "exactly this name, which has no dot");
    if (has_all_ports(rule))
        text_append(out, RULE_TEXT_SIZE, ", on any port");
    else if (rule->first_port == rule->last_port)
        text_append(out, RULE_TEXT_SIZE, ", on port %u only", rule->first_port);
    else
        text_append(out, RULE_TEXT_SIZE, ", on ports %u to %u", rule->first_port, rule->last_port);
    return out;
}
