#include "conf/rule.h"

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
    if (span_find(text, "*") < text.length)
        return fail(err, "a wildcard is only valid as the whole first label, as in *.example.test");
    if (span_starts_nocase(text, "."))
        return fail(err, "for subdomains, write *%.*s", (int)text.length, text.data);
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

static bool covers_host(const struct rule *rule, const struct host *host)
{
    size_t length = strlen(host->name);
    size_t suffix_length = strlen(rule->host.name);
    switch (rule->kind) {
    case RULE_NAME:
        return !strcmp(host->name, rule->host.name);
    case RULE_SUBDOMAINS:
        return length > suffix_length && host->name[length - suffix_length - 1] == '.' &&
               text_ends_with(host->name, rule->host.name);
    case RULE_NETWORK:
        return ip_is_in(&host->address,
                        &(struct ip_network){rule->host.address, rule->prefix_bits});
    case RULE_ANY:
        break;
    }
    return true;
}

bool rule_matches(const struct rule *rule, const struct endpoint *target)
{
    return target->port >= rule->first_port && target->port <= rule->last_port &&
           covers_host(rule, &target->host);
}

static bool covers_part_of(const struct rule *outer, const struct rule *inner)
{
    if (inner->kind == RULE_SUBDOMAINS && outer->kind != RULE_ANY)
        return outer->kind == RULE_SUBDOMAINS &&
               (covers_host(outer, &inner->host) || !strcmp(outer->host.name, inner->host.name));
    return covers_host(outer, &inner->host);
}

bool rules_overlap(const struct rule *a, const struct rule *b)
{
    return a->first_port <= b->last_port && b->first_port <= a->last_port &&
           (covers_part_of(a, b) || covers_part_of(b, a));
}
