#include "model.h"

#include <string.h>

static bool shares_bits(const struct ip *a, const struct ip *b, unsigned bits)
{
    for (unsigned bit = 0; bit < bits; bit++)
        if ((a->bytes[bit / 8] ^ b->bytes[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return a->length == b->length;
}

static bool is_named(const char *name, const char *pattern)
{
    if (*pattern == '*')
        return is_named(name, pattern + 1) ||
               (*name && *name != '.' && is_named(name + 1, pattern));
    return *name == *pattern && (!*name || is_named(name + 1, pattern + 1));
}

static bool is_below(const char *name, const char *domain)
{
    for (; *name; name++)
        if (*name == '.' && is_named(name + 1, domain))
            return true;
    return false;
}

bool model_rule_matches(const struct rule *rule, const struct endpoint *target)
{
    const struct host *host = &target->host;
    if (target->port && (target->port < rule->first_port || target->port > rule->last_port))
        return false;
    if (rule->kind == RULE_ANY)
        return true;
    if (host_is_address(host))
        return rule->kind == RULE_NETWORK &&
               shares_bits(&rule->host.address, &host->address, rule->prefix_bits);
    return ((rule->kind == RULE_NAME || rule->includes_name) &&
            is_named(host->name, rule->host.name)) ||
           (rule->kind == RULE_SUBDOMAINS && is_below(host->name, rule->host.name));
}

static bool wildcard_matches(struct span after, struct span path, bool crosses_slashes)
{
    size_t most = crosses_slashes ? path.length : span_find(path, "/");
    for (size_t taken = 0; taken <= most; taken++)
        if (model_path_matches(after, span_from(path, taken)))
            return true;
    return false;
}

bool model_path_matches(struct span pattern, struct span path)
{
    if (!pattern.length)
        return !path.length;
    if ((span_equals(pattern, "/**") || span_starts_nocase(pattern, "/**/")) &&
        model_path_matches(span_from(pattern, 3), path))
        return true;
    if (span_starts_nocase(pattern, "**"))
        return wildcard_matches(span_from(pattern, 2), path, true);
    if (pattern.data[0] == '*')
        return wildcard_matches(span_from(pattern, 1), path, false);
    bool is_escape = pattern.data[0] == '%';
    char byte = pattern.data[0];
    if (is_escape)
        byte = (char)strtol((char[]){pattern.data[1], pattern.data[2], '\0'}, NULL, 16);
    return path.length && path.data[0] == byte &&
           model_path_matches(span_from(pattern, is_escape ? 3 : 1), span_from(path, 1));
}
