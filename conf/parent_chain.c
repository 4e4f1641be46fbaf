#include "conf/parent_chain.h"

#include <string.h>

static bool set_parent(struct parent_chain *chain, struct parent *parent, const char *url,
                       const char *source, struct error *err)
{
    if (!parent_parse(span_of(url), parent, err))
        return fail_within(err, "%s", source);
    struct span encoded = parent_encoded_password(span_of(url));
    if (encoded.length &&
        !(strings_add(&chain->passwords, parent->password) &&
          strings_adopt(&chain->passwords, strndup(encoded.data, encoded.length))))
        return fail_memory(err);
    return true;
}

static const char *first_set(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && span_trim(span_of(value)).length)
            return *names;
    }
    return NULL;
}

/* Any of the variables serves both kinds of traffic, so that none goes out directly by accident. */
static bool choose_parent(struct parent_chain *chain, const struct config *config, bool plain_http,
                          struct error *err)
{
    static const char *const variables[][7] = {
        {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"},
        {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "https_proxy", "HTTPS_PROXY"},
    };
    struct parent *parent = plain_http ? &chain->for_plain_http : &chain->for_tunnels;
    const char *given = config_value(config, OPTION_UPSTREAM_PROXY);
    if (!given)
        given = config_value(config, plain_http ? OPTION_UPSTREAM_HTTP : OPTION_UPSTREAM_HTTPS);
    if (given)
        return set_parent(chain, parent, given, "--upstream-proxy", err);
    const char *variable = first_set(variables[plain_http]);
    const char *url = variable ? getenv(variable) : NULL;
    if (!url)
        url = config_value(config, plain_http ? OPTION_UPSTREAM_HTTPS : OPTION_UPSTREAM_HTTP);
    return !url || set_parent(chain, parent, url, variable ? variable : "network.parentProxy", err);
}

/* People write 10.1.2.3/8 here, and other programs take it. */
static struct span without_host_bits(struct span entry, char block[IP_TEXT_SIZE + 8])
{
    size_t slash = span_find(entry, "/");
    struct ip address;
    uint64_t bits;
    if (!ip_parse((struct span){entry.data, slash}, &address) ||
        !span_to_number(span_from(entry, slash + 1), 8UL * address.length, &bits))
        return entry;
    address = ip_masked(&address, (unsigned)bits);
    text_append(ip_format(&address, block), IP_TEXT_SIZE + 8, "/%u", (unsigned)bits);
    return span_of(block);
}

/* Unlike in a rule, a name here covers its subdomains, with or without a leading dot. */
static bool add_direct(struct parent_chain *chain, struct span entry, struct error *err)
{
    static const struct rule_origin origin = {.text = "", .source = "--no-proxy"};
    if (span_starts_nocase(entry, "*.") || span_starts_nocase(entry, "."))
        entry = span_from(entry, span_find(entry, ".") + 1);
    char block[IP_TEXT_SIZE + 8];
    struct rule rule;
    if (!rule_parse(without_host_bits(entry, block), &rule, err))
        return false;
    bool added = ruleset_add(&chain->direct, &rule, origin);
    if (added && rule.kind == RULE_NAME) {
        rule.kind = RULE_SUBDOMAINS;
        added = ruleset_add(&chain->direct, &rule, origin);
    }
    return added ? true : fail_memory(err);
}

static bool choose_direct(struct parent_chain *chain, const struct config *config,
                          struct error *err)
{
    const struct settings *given = &config->settings[OPTION_NO_PROXY];
    for (size_t i = 0; i < given->count; i++)
        if (!add_direct(chain, span_of(given->items[i].value), err))
            return fail_within(err, "%s", given->items[i].source);

    /* The variable is shared with programs that have their own syntax, so it is not fatal. */
    const char *variable = first_set((const char *[]){"no_proxy", "NO_PROXY", NULL});
    const char *list = variable && !given->count ? getenv(variable) : NULL;
    struct span entry;
    for (struct span rest = span_of(list ? list : ""); span_next_word(&rest, ",; \t\r\n", &entry);)
        if (!add_direct(chain, entry, err) && !config_flag(config, OPTION_QUIET))
            notice("ignoring an entry of %s: %s", variable, err->text);
    ruleset_finish(&chain->direct);
    return true;
}

bool parent_chain_build(struct parent_chain *chain, const struct config *config, struct error *err)
{
    *chain = (struct parent_chain){0};
    if (!choose_parent(chain, config, false, err) || !choose_parent(chain, config, true, err))
        return false;
    return (!chain->for_tunnels.protocol && !chain->for_plain_http.protocol) ||
           choose_direct(chain, config, err);
}

const struct parent *parent_chain_choose(const struct parent_chain *chain,
                                         const struct endpoint *target, bool plain_http)
{
    const struct parent *parent = plain_http ? &chain->for_plain_http : &chain->for_tunnels;
    /* Through a parent, localhost would be the wrong machine, or bypass the address guard. */
    if (!parent->protocol || host_is_loopback(&target->host) ||
        ruleset_match(&chain->direct, &target->host, target->port))
        return NULL;
    return parent;
}

void parent_chain_clear(struct parent_chain *chain)
{
    ruleset_clear(&chain->direct);
    strings_clear(&chain->passwords);
}
