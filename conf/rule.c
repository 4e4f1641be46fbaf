#include "conf/rule.h"

#include "conf/name_pattern.h"

#include <string.h>

static bool strip_pasted_url(struct span *text, struct error *err)
{
    size_t colon = span_find(*text, ":");
    if (!span_starts_nocase(span_from(*text, colon), "://"))
        return true;
    struct span rest = span_from(*text, colon + strlen("://"));
    struct span authority = {rest.data, span_find(rest, "/?#")};
    struct span path = span_from(rest, authority.length);
    if (path.length && !span_equals(path, "/"))
        return fail(err, "a rule names a host, not a path; paths are for --allow-request");
    *text = authority;
    return true;
}

static bool parse_ports(struct span text, struct rule *rule, struct error *err)
{
    if (!text.data)
        return true;
    struct span first = {text.data, span_find(text, "-")};
    struct span last = first.length < text.length ? span_from(text, first.length + 1) : first;
    if (!port_parse(first, &rule->first_port, err) || !port_parse(last, &rule->last_port, err))
        return false;
    return rule->first_port <= rule->last_port ? true : fail(err, "the port range runs backwards");
}

static bool parse_subdomains(struct span suffix, struct rule *rule, struct error *err)
{
    rule->kind = RULE_SUBDOMAINS;
    if (span_find(suffix, "*") < suffix.length)
        return name_pattern_parse(suffix, &rule->host, err);
    if (!host_parse(suffix, &rule->host, err))
        return false;
    if (host_is_address(&rule->host))
        return fail(err, "a wildcard needs a name; write addresses as a block like 192.0.2.0/24");
    if (!strchr(rule->host.name, '.'))
        return fail(err, "a wildcard on a top-level domain is too wide; name a domain under it");
    return true;
}

static bool parse_host(struct span text, struct rule *rule, struct error *err)
{
    if (span_equals(text, "*")) {
        rule->kind = RULE_ANY;
        return true;
    }
    if (span_starts_nocase(text, "*."))
        return parse_subdomains(span_from(text, 2), rule, err);
    if ((rule->includes_name = span_starts_nocase(text, ".")))
        return parse_subdomains(span_from(text, 1), rule, err);
    if (span_find(text, "*") < text.length) {
        rule->kind = RULE_NAME;
        return name_pattern_parse(text, &rule->host, err);
    }
    if (!host_parse(text, &rule->host, err))
        return false;
    rule->kind = host_is_address(&rule->host) ? RULE_NETWORK : RULE_NAME;
    rule->prefix_bits = (uint8_t)(8 * rule->host.address.length);

    /*
     * inet_aton reads 010.0.0.1 as 8.0.0.1, which is rarely meant, so a rule must be plain decimal.
     */
    if (text.length && text.data[text.length - 1] == '.')
        text.length--;
    bool ipv4_spelling = rule->kind == RULE_NETWORK && span_find(text, ":") == text.length;
    if (ipv4_spelling && !span_equals(text, rule->host.name))
        return fail(err, "write an IPv4 address as four decimal numbers; this one would mean %s",
                    rule->host.name);
    return true;
}

/* BASE/BITS[:PORTS], where an IPv6 base may be in brackets. */
static bool parse_block(struct span base, struct span rest, struct rule *rule, struct error *err)
{
    struct span bits_text;
    struct span ports;
    host_split_port(rest, &bits_text, &ports);
    if (!parse_host(base, rule, err) || rule->kind != RULE_NETWORK)
        return fail(err, "only an address takes a /prefix; paths are for --allow-request");

    bool mapped = rule->host.address.length == 4 && span_find(base, ":") < base.length;
    uint64_t least = mapped ? 96 : 0;
    uint64_t most = least + rule->prefix_bits;
    uint64_t bits;
    if (!span_to_number(bits_text, most, &bits) || bits < least)
        return fail(err, "the prefix length is a number from %u to %u", (unsigned)least,
                    (unsigned)most);
    rule->prefix_bits = (uint8_t)(bits - least);

    struct ip first = ip_masked(&rule->host.address, rule->prefix_bits);
    char shown[IP_TEXT_SIZE];
    if (!ip_equals(&first, &rule->host.address))
        return fail(err, "the address has bits beyond the prefix; the block starts at %s",
                    ip_format(&first, shown));
    return parse_ports(ports, rule, err);
}

static bool parse_unquoted(struct span text, struct rule *rule, struct error *err)
{
    if (!strip_pasted_url(&text, err))
        return false;
    size_t slash = span_find(text, "/");
    if (slash < text.length)
        return parse_block((struct span){text.data, slash}, span_from(text, slash + 1), rule, err);
    struct span host;
    struct span ports;
    host_split_port(text, &host, &ports);
    return parse_host(host, rule, err) && parse_ports(ports, rule, err);
}

bool rule_parse(struct span text, struct rule *rule, struct error *err)
{
    *rule = (struct rule){.first_port = 1, .last_port = UINT16_MAX};
    if (span_find(text, ":") < span_find(text, "@") && span_find(text, "@") < text.length)
        return fail(err, "bad rule: it holds a login, and a rule names only a host");
    if (parse_unquoted(text, rule, err))
        return true;
    char shown[320];
    return fail_within(err, "bad rule '%s'",
                       text_escape(shown, sizeof shown, text.data, text.length));
}

/* How many labels the names that a rule matches can have. */
struct depth {
    size_t least, most;
};

static struct depth depth_of(const struct rule *rule)
{
    size_t labels = name_pattern_count_labels(rule->host.name);
    return rule->kind == RULE_NAME ? (struct depth){labels, labels}
                                   : (struct depth){labels + !rule->includes_name, SIZE_MAX};
}

static bool is_in_block(const struct ip *address, const struct rule *block)
{
    return ip_is_in(address, &(struct ip_network){block->host.address, block->prefix_bits});
}

static bool covers_host(const struct rule *rule, const struct host *host)
{
    if (rule->kind == RULE_ANY || rule->kind == RULE_NETWORK)
        return rule->kind == RULE_ANY || is_in_block(&host->address, rule);
    size_t labels = name_pattern_count_labels(host->name);
    struct depth depth = depth_of(rule);
    return !host_is_address(host) && labels >= depth.least && labels <= depth.most &&
           name_pattern_covers(rule->host.name, host->name);
}

bool rule_matches(const struct rule *rule, const struct endpoint *target)
{
    return target->port >= rule->first_port && target->port <= rule->last_port &&
           covers_host(rule, &target->host);
}

static bool hosts_overlap(const struct rule *a, const struct rule *b)
{
    if (a->kind == RULE_ANY || b->kind == RULE_ANY)
        return true;
    if (a->kind == RULE_NETWORK || b->kind == RULE_NETWORK)
        return a->kind == b->kind &&
               (is_in_block(&a->host.address, b) || is_in_block(&b->host.address, a));
    return depth_of(a).least <= depth_of(b).most && depth_of(b).least <= depth_of(a).most &&
           name_patterns_overlap(a->host.name, b->host.name);
}

bool rules_overlap(const struct rule *a, const struct rule *b)
{
    return a->first_port <= b->last_port && b->first_port <= a->last_port && hosts_overlap(a, b);
}

static bool hosts_cover(const struct rule *outer, const struct rule *inner)
{
    if (outer->kind == RULE_ANY || inner->kind == RULE_ANY)
        return outer->kind == RULE_ANY;
    if (outer->kind == RULE_NETWORK || inner->kind == RULE_NETWORK)
        return outer->kind == inner->kind && outer->prefix_bits <= inner->prefix_bits &&
               is_in_block(&inner->host.address, outer);
    return depth_of(outer).least <= depth_of(inner).least &&
           depth_of(inner).most <= depth_of(outer).most &&
           name_pattern_count_labels(outer->host.name) <=
               name_pattern_count_labels(inner->host.name) &&
           name_pattern_covers(outer->host.name, inner->host.name);
}

bool rule_covers(const struct rule *outer, const struct rule *inner)
{
    return outer->first_port <= inner->first_port && inner->last_port <= outer->last_port &&
           hosts_cover(outer, inner);
}
