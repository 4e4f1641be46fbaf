#include "proxy/dns/names.h"

#include <string.h>

/*
 * Tools that guard against private addresses refuse every block that is reserved for a purpose, so
 * the first two are ordinary ones in which no public service lies. Each is a /15, and the next is
 * used when rules have taken the one before.
 */
static const uint8_t pools[][2] = {{29, 164}, {215, 164}, {198, 18}};
static const uint8_t loopback_pools[COUNT_OF(pools)][2] = {{127, 164}, {127, 166}, {127, 168}};

/* Only .1 to .128 of each /24 are used: some programs reject addresses that end in 0 or 255. */
enum {
    NAMES_PER_BLOCK = 128
};

struct name {
    struct ip address;
    char text[];
};

static struct ip address_at(const struct names *names, size_t number)
{
    const uint8_t *pool = (names->is_on_loopback ? loopback_pools : pools)[number / MOST_NAMES];
    size_t block = number % MOST_NAMES / NAMES_PER_BLOCK;
    return (struct ip){4,
                       {pool[0], (uint8_t)(pool[1] + block / 256), (uint8_t)block,
                        (uint8_t)(1 + number % NAMES_PER_BLOCK)}};
}

static struct span key_of(const struct ip *address)
{
    return (struct span){(const char *)address->bytes, address->length};
}

/*
 * A rule that also matches the next /8, as 0.0.0.0/0 does, names no address in particular. Nor does
 * one for all of loopback, which would leave no address to give.
 */
static const struct rule_origin *find_naming_rule(const struct ruleset *rules, struct ip address)
{
    const struct rule_origin *rule = ruleset_match_address(rules, &address, 0);
    if (address.bytes[0] == loopback_pools[0][0])
        address.bytes[1] ^= 128;
    else
        address.bytes[0] ^= 1;
    return rule && rule != ruleset_match_address(rules, &address, 0) ? rule : NULL;
}

static const struct rule_origin *find_allowing_rule(const struct policy *policy, struct ip address)
{
    const struct rule_origin *rule = find_naming_rule(&policy->allow, address);
    return rule ? rule : find_naming_rule(&policy->requests.allow.hosts, address);
}

static bool take_address(struct names *names, const struct policy *policy, struct ip *address)
{
    while (names->used_count < COUNT_OF(pools) * MOST_NAMES) {
        *address = address_at(names, names->used_count++);
        if (!find_allowing_rule(policy, *address) && !find_naming_rule(&policy->deny, *address) &&
            !find_naming_rule(&policy->requests.deny.hosts, *address))
            return true;
    }
    return false;
}

static struct name *add(struct names *names, const struct policy *policy, const char *text)
{
    size_t size = strlen(text) + 1;
    struct name *name = names->by_name.count < MOST_NAMES ? malloc(sizeof *name + size) : NULL;
    if (name && take_address(names, policy, &name->address) &&
        map_add(&names->by_name, span_of(text), name)) {
        memcpy(name->text, text, size);
        if (map_add(&names->by_address, key_of(&name->address), name))
            return name;
        map_remove(&names->by_name, span_of(text));
    }
    free(name);
    return NULL;
}

bool names_address_of(struct names *names, const struct policy *policy, const char *name,
                      struct ip *address)
{
    const struct name *found = map_get(&names->by_name, span_of(name));
    if (!found && !(found = add(names, policy, name)))
        return false;
    *address = found->address;
    return true;
}

bool names_include(const struct names *names, const struct ip *address)
{
    return map_get(&names->by_address, key_of(address));
}

struct host names_host_at(const struct names *names, const struct ip *address)
{
    const struct name *name = map_get(&names->by_address, key_of(address));
    if (!name)
        return host_from_address(address);
    struct host host = {0};
    text_format(host.name, sizeof host.name, "%s", name->text);
    return host;
}

/* A new deny rule needs no check, since nothing that is sent to such an address arrives there. */
bool names_check_policy(const struct names *names, const struct policy *policy, struct error *err)
{
    for (size_t number = 0; number < names->used_count; number++) {
        struct ip address = address_at(names, number);
        const struct name *name = map_get(&names->by_address, key_of(&address));
        const struct rule_origin *rule = name ? find_allowing_rule(policy, address) : NULL;
        char shown[IP_TEXT_SIZE];
        if (rule)
            return fail(err, "the rule '%s' needs a restart, since %s stands for %s in this jail",
                        rule->text, ip_format(&address, shown), name->text);
    }
    return true;
}

void names_clear(struct names *names)
{
    map_clear(&names->by_address, NULL);
    map_clear(&names->by_name, free);
    names->used_count = 0;
}
