#include "conf/parent_chain.h"

#include "conf/pac_setting.h"

#include <string.h>

static bool note_password(struct parent_chain *chain, const struct parent *parent, const char *url)
{
    struct span encoded = parent_encoded_password(span_of(url));
    return !encoded.length ||
           ((!parent->password[0] || strings_add(&chain->passwords, parent->password)) &&
            strings_adopt(&chain->passwords, strndup(encoded.data, encoded.length)));
}

/* Options were checked when they were read, so only a variable can be at fault. */
static bool set_parent(struct parent_chain *chain, struct parent *parent, const char *url,
                       const char *source, struct error *err)
{
    if (!parent_parse(span_of(url), parent, err)) {
        if (!strings_adopt(&chain->faults, text_new("%s: %s", source, err->text)))
            return fail_memory(err);
        *parent = (struct parent){.protocol = PARENT_UNUSABLE,
                                  .fault = chain->faults.items[chain->faults.count - 1]};
    }
    return note_password(chain, parent, url) || fail_memory(err);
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

static bool allows_host_behind_parent(const struct parent_chain *chain, const struct config *config)
{
    const struct settings *allowed = &config->settings[OPTION_ALLOW];
    for (size_t i = 0; i < allowed->count; i++) {
        struct rule rule;
        if (rule_parse(span_of(allowed->items[i].value), &rule, &(struct error){0}) &&
            !parent_chain_bypasses(chain, &(struct endpoint){rule.host, rule.first_port}))
            return true;
    }
    return config->settings[OPTION_ALLOW_REQUEST].count;
}

/* Any other use of a parent that is at fault is refused when a connection needs it. */
static bool check_needed_parent(const struct parent_chain *chain, const struct config *config,
                                struct error *err)
{
    if (!chain->for_tunnels.fault || !allows_host_behind_parent(chain, config))
        return true;
    error_set(err, "%s", chain->for_tunnels.fault);
    return fail_advising(err, "Correct it, or give --upstream-proxy URL or --upstream-proxy none.");
}

bool parent_chain_build(struct parent_chain *chain, const struct config *config, struct error *err)
{
    *chain = (struct parent_chain){0};
    if (!choose_parent(chain, config, false, err) || !choose_parent(chain, config, true, err))
        return false;
    if (pac_setting_is_on(config_value(config, OPTION_UPSTREAM_PAC)))
        return no_proxy_build(&chain->direct, config, err);
    return (!chain->for_tunnels.protocol && !chain->for_plain_http.protocol) ||
           (no_proxy_build(&chain->direct, config, err) && check_needed_parent(chain, config, err));
}

/* Through a parent, localhost would be the wrong machine, or bypass the address guard. */
bool parent_chain_bypasses(const struct parent_chain *chain, const struct endpoint *target)
{
    return host_is_loopback(&target->host) || no_proxy_matches(&chain->direct, target);
}

const struct parent *parent_chain_choose(const struct parent_chain *chain,
                                         const struct endpoint *target, bool plain_http)
{
    const struct parent *parent = plain_http ? &chain->for_plain_http : &chain->for_tunnels;
    return parent->protocol && !parent_chain_bypasses(chain, target) ? parent : NULL;
}

void parent_chain_clear(struct parent_chain *chain)
{
    no_proxy_clear(&chain->direct);
    strings_clear(&chain->faults);
    strings_clear(&chain->passwords);
}
