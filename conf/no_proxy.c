#include "conf/no_proxy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    BLOCK_TEXT_SIZE = IP_TEXT_SIZE + sizeof "/128:65535"
};

/* Reads the start of an IPv4 address, as in 172.16 or 172.16.*.*, and counts its bits. */
static bool read_leading_octets(struct span text, struct ip *address, uint64_t *bits)
{
    *address = (struct ip){.length = 4};
    size_t numbers = 0;
    struct span part;
    for (size_t i = 0; span_next_word(&text, ".", &part); i++) {
        uint64_t octet;
        if (i < 4 && i == numbers && span_to_number(part, UINT8_MAX, &octet))
            address->bytes[numbers++] = (uint8_t)octet;
        else if (i >= 4 || !span_equals(part, "*"))
            return false;
    }
    *bits = 8 * numbers;
    return numbers;
}

/* Spells 10.*, 169.254/16 and 10.1.2.3/8 as a rule does. Any other entry stays. */
static struct span as_block(struct span entry, char block[BLOCK_TEXT_SIZE])
{
    struct span base = {entry.data, span_find(entry, "/")};
    struct span port = {NULL, 0};
    struct ip address;
    uint64_t bits;
    if (base.length < entry.length) {
        if ((!ip_parse(base, &address) && !read_leading_octets(base, &address, &bits)) ||
            !span_to_number(span_from(entry, base.length + 1), 8UL * address.length, &bits))
            return entry;
    } else {
        host_split_port(entry, &base, &port);
        if (span_find(base, "*") == base.length || !read_leading_octets(base, &address, &bits))
            return entry;
    }
    address = ip_masked(&address, (unsigned)bits);
    text_append(ip_format(&address, block), BLOCK_TEXT_SIZE, "/%u", (unsigned)bits);
    if (port.length)
        text_append(block, BLOCK_TEXT_SIZE, ":%.*s", (int)port.length, port.data);
    return span_of(block);
}

static bool is_pattern(struct span entry)
{
    for (size_t i = 0; i < entry.length; i++)
        if (!isalnum((unsigned char)entry.data[i]) && !strchr("*-_.:", entry.data[i]))
            return false;
    struct span rest = span_from(entry, span_starts_nocase(entry, "*.") ? 2 : 0);
    return span_find(rest, "*") < rest.length && !span_equals(entry, "*") &&
           !span_starts_nocase(entry, "*:");
}

static bool add_pattern(struct no_proxy *list, struct span entry)
{
    bool has_port = span_find(entry, ":") < entry.length;
    char *pattern = text_new("%s%.*s%s", entry.data[0] == '.' ? "*" : "", (int)entry.length,
                             entry.data, has_port ? "" : ":*");
    for (char *letter = pattern; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return strings_adopt(&list->patterns, pattern);
}

/* Unlike in a rule, a name here covers its subdomains, with or without a leading dot. */
static bool add_entry(struct no_proxy *list, struct span entry, struct error *err)
{
    static const struct rule_origin origin = {.text = "", .source = "--no-proxy"};
    if (span_equals_nocase(entry, "<local>"))
        return list->has_plain_names = true;
    if (span_equals_nocase(entry, "<-loopback>")) /* loopback never goes to a parent */
        return true;
    char block[BLOCK_TEXT_SIZE];
    entry = as_block(entry, block);
    if (is_pattern(entry))
        return add_pattern(list, entry) || fail_memory(err);
    if (span_starts_nocase(entry, "*.") || span_starts_nocase(entry, "."))
        entry = span_from(entry, span_find(entry, ".") + 1);
    struct rule rule;
    if (!rule_parse(entry, &rule, err))
        return false;
    bool added = ruleset_add(&list->rules, &rule, origin);
    if (added && rule.kind == RULE_NAME) {
        rule.kind = RULE_SUBDOMAINS;
        added = ruleset_add(&list->rules, &rule, origin);
    }
    return added || fail_memory(err);
}

static bool next_entry(struct span *rest, struct span *entry)
{
    return span_next_word(rest, ",;| \t\r\n\"'", entry);
}

/* The variable is shared with programs that have their own syntax, so a fault is not fatal. */
static void add_variable(struct no_proxy *list, bool is_quiet)
{
    const char *value = getenv("no_proxy");
    const char *name = value && span_trim(span_of(value)).length ? "no_proxy" : "NO_PROXY";
    value = getenv(name);
    struct error err;
    for (struct span entry, rest = span_of(value ? value : ""); next_entry(&rest, &entry);)
        if (!add_entry(list, entry, &err) && !is_quiet)
            notice("ignoring an entry of %s: %s", name, err.text);
}

bool no_proxy_build(struct no_proxy *list, const struct config *config, struct error *err)
{
    const struct settings *given = &config->settings[OPTION_NO_PROXY];
    for (size_t i = 0; i < given->count; i++)
        for (struct span entry, rest = span_of(given->items[i].value); next_entry(&rest, &entry);)
            if (!add_entry(list, entry, err))
                return fail_within(err, "%s", given->items[i].source);
    if (!given->count)
        add_variable(list, config_flag(config, OPTION_QUIET));
    ruleset_finish(&list->rules);
    return true;
}

bool no_proxy_matches(const struct no_proxy *list, const struct endpoint *target)
{
    const struct host *host = &target->host;
    if (ruleset_match(&list->rules, host, target->port) ||
        (list->has_plain_names && !host_is_address(host) && !strchr(host->name, '.')))
        return true;
    char text[ENDPOINT_TEXT_SIZE];
    for (size_t i = 0; i < list->patterns.count; i++)
        if (!fnmatch(list->patterns.items[i], endpoint_format(target, text), 0))
            return true;
    return false;
}

void no_proxy_clear(struct no_proxy *list)
{
    ruleset_clear(&list->rules);
    strings_clear(&list->patterns);
}
