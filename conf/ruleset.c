#include "conf/ruleset.h"

#include "conf/name_pattern.h"

#include <string.h>

struct port_range {
    uint16_t first, last;
    uint32_t order; /* the earlier of two equal rules is the one reported */
    struct rule_origin origin;
};

/* After ruleset_finish no range lies inside another, so both ends ascend, for a binary search. */
struct port_ranges {
    struct port_range *items;
    size_t count;
};

struct key {
    char bytes[1 + HOST_NAME_SIZE];
};

static struct span name_key(struct key *key, enum rule_kind kind, const char *name)
{
    size_t length = strlen(name);
    key->bytes[0] = (char)kind;
    memcpy(key->bytes + 1, name, length);
    return (struct span){key->bytes, 1 + length};
}

static struct span network_key(struct key *key, const struct ip *address, unsigned bits)
{
    struct ip base = ip_masked(address, bits);
    key->bytes[0] = RULE_NETWORK;
    key->bytes[1] = (char)bits;
    memcpy(key->bytes + 2, base.bytes, base.length);
    return (struct span){key->bytes, 2U + base.length};
}

static struct port_ranges *ranges_for(struct ruleset *set, struct span key)
{
    struct port_ranges *ranges = map_get(&set->ports_by_key, key);
    if (ranges)
        return ranges;
    ranges = calloc(1, sizeof *ranges);
    if (ranges && map_add(&set->ports_by_key, key, ranges))
        return ranges;
    free(ranges);
    return NULL;
}

static bool copy_text(struct ruleset *set, const char **text)
{
    if (!*text)
        return true;
    if (!strings_add(&set->texts, *text))
        return false;
    *text = set->texts.items[set->texts.count - 1];
    return true;
}

/* The rules of one JSON list share their source. */
bool ruleset_copy_origin(struct ruleset *set, struct rule_origin *origin)
{
    if (origin->source && set->last_source && !strcmp(origin->source, set->last_source))
        origin->source = set->last_source;
    else if (!copy_text(set, &origin->source))
        return false;
    set->last_source = origin->source;
    return copy_text(set, &origin->text) && copy_text(set, &origin->remark);
}

static bool add_range(struct ruleset *set, struct span key, const struct rule *rule,
                      struct rule_origin origin)
{
    struct port_ranges *ranges = ranges_for(set, key);
    struct port_range *items =
        ranges ? array_grow(ranges->items, ranges->count, sizeof *items) : NULL;
    if (!items)
        return false;
    ranges->items = items;
    items[ranges->count] =
        (struct port_range){rule->first_port, rule->last_port, (uint32_t)ranges->count, origin};
    ranges->count++;
    return true;
}

static bool add_pattern(struct ruleset *set, const char *pattern)
{
    struct span domain = span_of(name_pattern_domain(pattern));
    struct strings *patterns = map_get(&set->patterns_by_domain, domain);
    if (!patterns && (patterns = calloc(1, sizeof *patterns)) &&
        !map_add(&set->patterns_by_domain, domain, patterns)) {
        free(patterns);
        return false;
    }
    return patterns && strings_add(patterns, pattern);
}

bool ruleset_add(struct ruleset *set, const struct rule *rule, struct rule_origin origin)
{
    struct key key;
    const char *name = rule->host.name;
    if (!ruleset_copy_origin(set, &origin))
        return false;
    if (rule->kind == RULE_NETWORK) {
        set->prefix_in_use[rule->host.address.length == 16][rule->prefix_bits] = true;
        return add_range(set, network_key(&key, &rule->host.address, rule->prefix_bits), rule,
                         origin);
    }
    return add_range(set, name_key(&key, rule->kind, name), rule, origin) &&
           (!rule->includes_name ||
            add_range(set, name_key(&key, RULE_NAME, name), rule, origin)) &&
           (!strchr(name, '*') || add_pattern(set, name));
}

static int compare_ranges(const void *left, const void *right)
{
    const struct port_range *a = left;
    const struct port_range *b = right;
    if (a->first != b->first)
        return a->first - b->first;
    if (a->last != b->last)
        return b->last - a->last;
    return a->order < b->order ? -1 : 1;
}

static void sort_ranges(void *value, void *unused)
{
    (void)unused;
    struct port_ranges *ranges = value;
    if (ranges->count < 2)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    size_t kept = 1;
    for (size_t i = 1; i < ranges->count; i++)
        if (ranges->items[i].last > ranges->items[kept - 1].last)
            ranges->items[kept++] = ranges->items[i];
    ranges->count = kept;
}

void ruleset_finish(struct ruleset *set)
{
    map_visit(&set->ports_by_key, sort_ranges, NULL);
}

static const struct rule_origin *match_key(const struct ruleset *set, struct span key,
                                           unsigned port)
{
    const struct port_ranges *ranges = map_get(&set->ports_by_key, key);
    if (!ranges || !ranges->count)
        return NULL;
    const struct port_range *items = ranges->items;
    if (port == 0)
        return &items->origin;
    if (port == RULESET_EVERY_PORT)
        return items->first == 1 && items->last == UINT16_MAX ? &items->origin : NULL;

    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (items[middle].last < port)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->count && items[low].first <= port ? &items[low].origin : NULL;
}

const struct rule_origin *ruleset_match_address(const struct ruleset *set, const struct ip *address,
                                                unsigned port)
{
    struct key key;
    const struct rule_origin *found = NULL;
    for (int bits = 8 * address->length; bits >= 0 && !found; bits--)
        if (set->prefix_in_use[address->length == 16][bits])
            found = match_key(set, network_key(&key, address, (unsigned)bits), port);
    return found;
}

static const struct rule_origin *match_patterns(const struct ruleset *set, const char *domain,
                                                const char *name, unsigned port)
{
    struct key key;
    const struct rule_origin *found = NULL;
    const struct strings *patterns = map_get(&set->patterns_by_domain, span_of(domain));
    size_t labels = patterns ? name_pattern_count_labels(name) : 0;
    for (size_t i = 0; patterns && !found && i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        size_t own = name_pattern_count_labels(pattern);
        if (own <= labels && name_pattern_covers(pattern, name))
            found = match_key(
                set, name_key(&key, own == labels ? RULE_NAME : RULE_SUBDOMAINS, pattern), port);
    }
    return found;
}

static const struct rule_origin *match_name(const struct ruleset *set, const char *name,
                                            unsigned port)
{
    struct key key;
    const struct rule_origin *found = match_key(set, name_key(&key, RULE_NAME, name), port);
    for (const char *dot = strchr(name, '.'); dot && !found; dot = strchr(dot + 1, '.'))
        if (!set->patterns_by_domain.count || !(found = match_patterns(set, dot + 1, name, port)))
            found = match_key(set, name_key(&key, RULE_SUBDOMAINS, dot + 1), port);
    return found;
}

const struct rule_origin *ruleset_match(const struct ruleset *set, const struct host *host,
                                        unsigned port)
{
    struct key key;
    const struct rule_origin *found = host_is_address(host)
                                          ? ruleset_match_address(set, &host->address, port)
                                          : match_name(set, host->name, port);
    return found ? found : match_key(set, name_key(&key, RULE_ANY, ""), port);
}

static void free_ranges(void *value)
{
    struct port_ranges *ranges = value;
    free(ranges->items);
    free(ranges);
}

static void free_patterns(void *patterns)
{
    strings_clear(patterns);
    free(patterns);
}

void ruleset_clear(struct ruleset *set)
{
    map_clear(&set->patterns_by_domain, free_patterns);
    map_clear(&set->ports_by_key, free_ranges);
    strings_clear(&set->texts);
    *set = (struct ruleset){0};
}
