#include "conf/config.h"

#include "base/list.h"
#include "conf/rule.h"
#include "conf/values.h"

#include <ctype.h>
#include <string.h>

enum {
    LISTED_RULE_BYTES = 2048 /* with the name of its source */
};

static bool check_room(const struct config *config, enum option_id id, const char *source,
                       struct error *err)
{
    const struct settings *settings = &config->settings[id];
    size_t listed = id == OPTION_ALLOW || id == OPTION_DENY ? config->listed_rules : 0;
    enum option_shape shape = option_table[id].shape;
    bool holds_rules = shape == SHAPE_WORDS || shape == SHAPE_PAIRS;
    if (settings->count >= (holds_rules ? CONFIG_MOST_RULES + listed : CONFIG_MOST_VALUES))
        return fail(err, "%s: more than %s entries, which is the limit for this list", source,
                    holds_rules ? "200,000" : "10,000");
    return settings->bytes <= CONFIG_MOST_BYTES + listed * LISTED_RULE_BYTES ||
           fail(err, "%s: more than 48 MiB of entries, which is the limit for a list", source);
}

static bool store(struct config *config, enum option_id id, struct span value, const char *source,
                  struct error *err)
{
    struct settings *settings = &config->settings[id];
    if (!check_room(config, id, source, err))
        return false;
    struct setting *items = array_grow(settings->items, settings->count, sizeof *items);
    if (!items)
        return fail_memory(err);
    settings->items = items;
    size_t source_size = strlen(source) + 1;
    char *text = malloc(value.length + 1 + source_size);
    if (!text)
        return fail_memory(err);
    settings->bytes += value.length + source_size;
    memcpy(text, value.data, value.length);
    text[value.length] = '\0';
    memcpy(text + value.length + 1, source, source_size);
    items[settings->count++] = (struct setting){text, text + value.length + 1};
    return true;
}

static bool add_one(struct config *config, enum option_id id, struct span value, const char *source,
                    struct error *err)
{
    const struct option *option = &option_table[id];
    char word[32];
    if ((id == OPTION_LEVEL || id == OPTION_AGENT || id == OPTION_FAIL_ON_DENY) &&
        value.length < sizeof word) {
        for (size_t i = 0; i < value.length; i++)
            word[i] = (char)tolower((unsigned char)value.data[i]);
        value.data = word;
    }
    if (!option_adds_up(id) && option->validate != value_check_path && id != OPTION_TOKEN)
        value = span_trim(value);
    if (option->validate && !option->validate(value, err))
        return fail_within(err, "%s", source);
    return store(config, id, value, source, err);
}

bool config_add(struct config *config, enum option_id id, struct span value, const char *source,
                struct error *err)
{
    if (option_table[id].shape != SHAPE_WORDS)
        return add_one(config, id, value, source, err);
    struct span word;
    while (span_next_word(&value, RULE_SEPARATORS, &word))
        if (!add_one(config, id, word, source, err))
            return false;
    return true;
}

bool config_add_environment(struct config *config, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const char *variable = option_table[id].variable;
        const char *value = variable ? getenv(variable) : NULL;
        if (value && *value && !config_add(config, id, span_of(value), variable, err))
            return false;
    }
    return true;
}

bool config_merge(struct config *config, const struct config *stronger, struct error *err)
{
    if (!config->admin && (config->admin = stronger->admin))
        config->admin->references++;
    config->listed_rules += stronger->listed_rules;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; i < stronger->settings[id].count; i++)
            if (!store(config, id, span_of(stronger->settings[id].items[i].value),
                       stronger->settings[id].items[i].source, err))
                return false;
    return true;
}

char *config_show(enum option_id id, const char *value, char *out, size_t size)
{
    const char *after_login = strrchr(value, '@');
    size_t hidden = id == OPTION_TOKEN                          ? strlen(value)
                    : option_table[id].is_secret && after_login ? (size_t)(after_login - value)
                                                                : 0;
    text_format(out, size, "%s", hidden ? "***" : "");
    text_escape(out + strlen(out), size - strlen(out), value + hidden, strlen(value) - hidden);
    return out;
}

void config_describe(enum option_id id, const struct setting *setting, struct buffer *out)
{
    /* In full: a user who approves a value must have seen all of it. */
    size_t size = 4 * strlen(setting->value) + 16;
    AUTO_FREE char *value = malloc(size);
    char source[1024];
    out->failed |= !value;
    if (value)
        buffer_format(out, "%-16s %-32s  %s\n", option_table[id].name,
                      config_show(id, setting->value, value, size),
                      text_escape(source, sizeof source, setting->source, strlen(setting->source)));
}

const char *config_value(const struct config *config, enum option_id id)
{
    const struct settings *settings = &config->settings[id];
    if (settings->count)
        return settings->items[settings->count - 1].value;
    return option_table[id].shape == SHAPE_SINGLE ? option_table[id].fallback : NULL;
}

const char *config_find_named(const struct config *config, enum option_id id, const char *name)
{
    for (size_t i = config->settings[id].count; i-- > 0;) {
        const char *value = config->settings[id].items[i].value;
        if (span_equals((struct span){value, strcspn(value, "=")}, name))
            return value;
    }
    return NULL;
}

bool config_is(const struct config *config, enum option_id id, const char *value)
{
    const char *actual = config_value(config, id);
    return actual && !strcmp(actual, value);
}

bool config_flag(const struct config *config, enum option_id id)
{
    return config_is(config, id, "true");
}

bool config_holds_password(const struct config *config)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; option_table[id].is_secret && i < config->settings[id].count; i++)
            if (id == OPTION_TOKEN || strchr(config->settings[id].items[i].value, '@'))
                return true;
    return false;
}

void config_forget(struct config *config, enum option_id id)
{
    for (size_t i = 0; i < config->settings[id].count; i++)
        free(config->settings[id].items[i].value);
    free(config->settings[id].items);
    config->settings[id] = (struct settings){0};
}

void config_clear(struct config *config)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        config_forget(config, id);
    struct admin_policy *admin = config->admin;
    config->admin = NULL;
    if (admin && --admin->references == 0) {
        config_clear(&admin->own);
        config_clear(&admin->ceiling);
        free(admin);
    }
}
