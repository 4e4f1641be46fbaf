#include "conf/auto_secrets.h"

#include "base/base64.h"
#include "base/system.h"
#include "conf/known_tokens.h"
#include "conf/npmrc.h"
#include "conf/secret_signs.h"
#include "conf/values.h"

#include <string.h>

enum {
    NAME_SIZE = 256,
    LONGEST_PLACEHOLDER = 20,
};

struct expansion {
    struct config *config;
    size_t given;      /* the first so many secrets are the user's own */
    const char *agent; /* NULL for all tokens */
    struct error *err;
};

/* As the jail would get it. */
static const char *value_of(const struct config *config, const char *name)
{
    if (config_find_named(config, OPTION_UNSET, name))
        return NULL;
    const char *given = config_find_named(config, OPTION_ENV, name);
    return given && strchr(given, '=') ? strchr(given, '=') + 1 : getenv(name);
}

static bool is_given(const struct expansion *expansion, const char *name)
{
    const struct settings *secrets = &expansion->config->settings[OPTION_SECRET];
    for (size_t i = 0; i < expansion->given; i++)
        if (text_starts_with(secrets->items[i].value, name) &&
            secrets->items[i].value[strlen(name)] == '=')
            return true;
    return false;
}

static bool is_bound(const struct config *config, const char *setting)
{
    const struct settings *secrets = &config->settings[OPTION_SECRET];
    for (size_t i = 0; i < secrets->count; i++)
        if (!strcmp(secrets->items[i].value, setting))
            return true;
    return false;
}

static bool bind_to(const struct expansion *expansion, const char *name, struct span hosts)
{
    for (struct span host; span_next_word(&hosts, " ", &host);) {
        char setting[NAME_SIZE + ENDPOINT_TEXT_SIZE];
        text_format(setting, sizeof setting, "%s=%.*s", name, (int)host.length, host.data);
        if (!is_bound(expansion->config, setting) &&
            !config_add(expansion->config, OPTION_SECRET, span_of(setting), SOURCE_AUTO_SECRETS,
                        expansion->err))
            return false;
    }
    return true;
}

/* Only a single host will do, never a rule such as `*`. */
static bool bind_to_url(const struct expansion *expansion, const char *name, struct span url,
                        const char *source)
{
    const char *scheme_end = memmem(url.data, url.length, "://", 3);
    url = span_trim(scheme_end ? span_from(url, (size_t)(scheme_end - url.data) + 3) : url);
    url.length = span_find(url, "/?#");
    struct endpoint endpoint;
    char host[ENDPOINT_TEXT_SIZE];
    if (!endpoint_parse(host_without_login(url), HTTPS_PORT, &endpoint, &(struct error){0}))
        return fail(expansion->err, "%s: %s names no host for the secret %s", SOURCE_AUTO_SECRETS,
                    source, name);
    return bind_to(expansion, name, span_of(endpoint_format(&endpoint, host)));
}

static bool is_usable(const char *value)
{
    return value && strlen(value) >= SECRET_LEAST_BYTES;
}

/* A password that is not Base64, or decodes to a short one, cannot be replaced. */
static bool is_usable_login(const struct npmrc_login *login)
{
    AUTO_BUFFER struct buffer decoded = {0};
    if (!login->is_base64)
        return login->value.length >= SECRET_LEAST_BYTES;
    return base64_decode(login->value, &decoded) && buffer_length(&decoded) >= SECRET_LEAST_BYTES;
}

static bool add_login(const struct expansion *expansion, const struct npmrc_login *login)
{
    struct span named = login->variable.length ? login->variable : login->key;
    char name[NAME_SIZE];
    if (!text_format(name, sizeof name, "%.*s", (int)named.length, named.data))
        return fail(expansion->err, "%s: a key in .npmrc is longer than %d bytes",
                    SOURCE_AUTO_SECRETS, NAME_SIZE - 1);
    bool is_there = login->variable.length
                        ? !login->is_base64 && is_usable(value_of(expansion->config, name))
                        : is_usable_login(login);
    /* Only npm knows the host behind a ${VARIABLE}. */
    bool has_host = span_find(login->host, "$") == login->host.length;
    return !is_there || !has_host || is_given(expansion, name) ||
           bind_to_url(expansion, name, login->host, ".npmrc");
}

static bool add_npmrc(const struct expansion *expansion, const struct project *project)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!npmrc_read(project, &content, expansion->err))
        return fail_within(expansion->err, SOURCE_AUTO_SECRETS);
    struct npmrc_login login;
    for (struct span rest = buffer_span(&content); npmrc_next_login(&rest, &login);)
        if (!add_login(expansion, &login))
            return false;
    return true;
}

static bool is_wanted(const struct expansion *expansion, const char *name,
                      const struct known_token *named)
{
    if (!expansion->agent)
        return true;
    return named && named->agents && strstr(named->agents, expansion->agent) &&
           !config_find_named(expansion->config, OPTION_ENV, name);
}

/* Such as the `lmstudio` that a local server asks for. A stand-in would replace that word in PATH.
 */
static bool is_placeholder(const char *value)
{
    return strlen(value) <= LONGEST_PLACEHOLDER &&
           !value[strspn(value, "abcdefghijklmnopqrstuvwxyz-_")];
}

static bool add_variable(const struct expansion *expansion, const char *assignment)
{
    char name[NAME_SIZE];
    text_format(name, sizeof name, "%.*s", (int)strcspn(assignment, "="), assignment);
    const struct config *config = expansion->config;
    const char *value = value_of(config, name);
    const struct known_token *named = known_token_named(span_of(name));
    if (!is_usable(value) || !is_wanted(expansion, name, named) || is_given(expansion, name))
        return true;
    const char *url = named && named->url_variable ? value_of(config, named->url_variable) : NULL;
    /* A stand-in is of no use without TLS, and the user has not asked for one. */
    if ((expansion->agent || is_placeholder(value)) && url &&
        span_starts_nocase(span_of(url), "http://"))
        return true;
    if (url && *url)
        return bind_to_url(expansion, name, span_of(url), named->url_variable);
    const struct known_token *token =
        secret_signs_is_token(span_of(value)) ? known_token_starting(span_of(value)) : NULL;
    /* NPM_TOKEN, say, is for the registry that .npmrc sends it to. */
    if (!token && named && !config_find_named(config, OPTION_SECRET, name))
        token = named;
    return !token || !token->hosts || bind_to(expansion, name, span_of(token->hosts));
}

bool auto_secrets_expand(struct config *config, const struct project *project, struct error *err)
{
    bool takes_all = config_flag(config, OPTION_AUTO_SECRETS);
    struct expansion expansion = {config, config->settings[OPTION_SECRET].count,
                                  takes_all ? NULL : config_value(config, OPTION_AGENT), err};
    if (!takes_all && !(expansion.agent && config_is(config, OPTION_LEVEL, "private")))
        return true;
    if (takes_all && !add_npmrc(&expansion, project))
        return false;
    for (char **variable = environ; *variable; variable++)
        if (!add_variable(&expansion, *variable))
            return false;
    const struct settings *given = &config->settings[OPTION_ENV];
    for (size_t i = 0; i < given->count; i++)
        if (!add_variable(&expansion, given->items[i].value))
            return false;
    return true;
}
