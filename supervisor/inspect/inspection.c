#include "supervisor/inspect/inspection.h"

#include "base/base64.h"
#include "base/system.h"
#include "ca/ca_source.h"
#include "conf/npmrc.h"
#include "conf/request_policy.h"
#include "supervisor/inspect/secret_source.h"
#include "supervisor/inspect/stand_in_key.h"
#include "supervisor/inspect/trust_stores.h"

#include <string.h>
#include <unistd.h>

static void scrub_config(const struct config *config, struct span real, const char *stand_in)
{
    const struct settings *variables = &config->settings[OPTION_ENV];
    for (size_t i = 0; i < variables->count; i++)
        text_overwrite_all(variables->items[i].value, strlen(variables->items[i].value), real,
                           stand_in);
}

/* So `-H "Authorization: $TOKEN"` works also when the shell outside has expanded it. */
static void scrub(const struct inspection_sources *sources, struct span real, const char *stand_in)
{
    for (char **variable = environ; *variable; variable++)
        text_overwrite_all(*variable, strlen(*variable), real, stand_in);
    for (char *const *word = sources->command; *word; word++)
        text_overwrite_all(*word, strlen(*word), real, stand_in);
    text_overwrite_all(sources->arguments, sources->arguments_length, real, stand_in);
    scrub_config(sources->config, real, stand_in);
    scrub_config(sources->given, real, stand_in);
}

static bool add_hosts(struct secret *secret, const char *name, const struct settings *given,
                      struct error *err)
{
    for (size_t i = 0; i < given->count; i++) {
        const char *text = secret_source_setting(&given->items[i], name);
        struct rule rule;
        if (text && !rule_parse(span_of(text), &rule, err))
            return false;
        if (text && !ruleset_add(&secret->hosts, &rule, (struct rule_origin){.text = secret->name}))
            return fail_memory(err);
    }
    return true;
}

/* A file gets one stand-in for a value, so that one must be for the file's hosts too. */
static bool add_secret(struct secrets *secrets, const struct config *config, const char *name,
                       const struct secret_value *value, struct error *err)
{
    struct span real = {value->bytes, value->length};
    struct secret *secret = NULL;
    for (size_t i = 0; npmrc_is_key(name) && !secret && i < secrets->count; i++)
        secret = span_equals(real, secrets->items[i].real) ? &secrets->items[i] : NULL;
    if (!secret && (!(secret = secrets_add(secrets, name, real)) ||
                    !secrets_set_value(secrets, secret, real.data)))
        return fail_memory(err);
    return add_hosts(secret, name, &config->settings[OPTION_SECRET], err);
}

static bool take_secrets(struct secrets *secrets, const struct inspection_sources *sources,
                         const struct strings *names, struct secret_value *values,
                         struct error *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (!secret_source_read(sources->config, sources->project, names->items[i], &values[i],
                                err))
            return false;
    if (names->count && !stand_in_key_load(sources->project, secrets->key, err))
        return false;
    for (int from_npmrc = 0; from_npmrc <= 1; from_npmrc++)
        for (size_t i = 0; i < names->count; i++)
            if (npmrc_is_key(names->items[i]) == from_npmrc &&
                !add_secret(secrets, sources->config, names->items[i], &values[i], err))
                return false;
    for (size_t i = 0; i < secrets->count; i++)
        ruleset_finish(&secrets->items[i].hosts);
    return true;
}

static bool list_stand_in(struct stand_ins *list, struct stand_in stand_in)
{
    struct stand_in *items = array_grow(list->items, list->count, sizeof *items);
    if (!items)
        return false;
    list->items = items;
    size_t at = list->count++;
    for (; at && strlen(items[at - 1].real) < strlen(stand_in.real); at--)
        items[at] = items[at - 1];
    items[at] = stand_in;
    return true;
}

static const char *encode(struct strings *encoded, const char *text)
{
    AUTO_BUFFER struct buffer out = {0};
    base64_encode(span_of(text), &out);
    return !out.failed && strings_adopt(encoded, strndup(buffer_bytes(&out), buffer_length(&out)))
               ? encoded->items[encoded->count - 1]
               : NULL;
}

/* Also in Base64, as .npmrc has its passwords. */
static bool list_stand_ins(struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->secrets.count; i++) {
        const struct secret *secret = &inspection->secrets.items[i];
        struct stand_in plain = {npmrc_is_key(secret->name) ? NULL : secret->name, secret->real,
                                 secret->stand_in};
        struct stand_in encoded = {.real = encode(&inspection->encoded, secret->real)};
        encoded.text = encode(&inspection->encoded, secret->stand_in);
        if (!encoded.real || !encoded.text || !list_stand_in(&inspection->stand_ins, plain) ||
            !list_stand_in(&inspection->stand_ins, encoded))
            return false;
    }
    return true;
}

static bool make_secrets(struct secrets *secrets, const struct inspection_sources *sources,
                         const struct strings *names, struct error *err)
{
    struct secret_value *values = calloc(names->count + 1, sizeof *values);
    if (!values)
        return fail_memory(err);
    bool taken = take_secrets(secrets, sources, names, values, err);
    memory_wipe(values, names->count * sizeof *values);
    free(values);
    return taken;
}

bool inspection_take_secrets(struct inspection *inspection,
                             const struct inspection_sources *sources, struct error *err)
{
    *inspection = (struct inspection){0};
    AUTO_STRINGS struct strings names = {0};
    if (!secret_source_names(sources->config, &names, err))
        return false;
    if (!request_policy_needs_ca(sources->config))
        return true;
    inspection->is_on = true;
    if (!make_secrets(&inspection->secrets, sources, &names, err))
        return false;
    if (!list_stand_ins(inspection))
        return fail_memory(err);
    for (size_t i = 0; i < inspection->stand_ins.count; i++)
        scrub(sources, span_of(inspection->stand_ins.items[i].real),
              inspection->stand_ins.items[i].text);
    return true;
}

bool inspection_make_ca(struct inspection *inspection, const struct config *config,
                        const struct project *project, struct error *err)
{
    return !inspection->is_on ||
           ((inspection->authority = ca_source_load(config, project, true, err)) &&
            trust_stores_get(&inspection->image, inspection->authority, config, project, err));
}

void inspection_clear(struct inspection *inspection)
{
    stores_image_clear(&inspection->image);
    secrets_clear(&inspection->secrets);
    free(inspection->stand_ins.items);
    strings_clear(&inspection->encoded);
    authority_free(inspection->authority);
}
