#include "conf/config.h"

#include "base/list.h"
#include "conf/rule.h"
#include "conf/values.h"

#include <ctype.h>
#include <string.h>

static bool store(struct settings *settings, struct span value, const char *source)
{
    struct setting *items = array_grow(settings->items, settings->count, sizeof *items);
    if (!items)
        return false;
    settings->items = items;
    size_t source_size = strlen(source) + 1;
    char *text = malloc(value.length + 1 + source_size);
    if (!text)
        return false;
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
    return store(&config->settings[id], value, source) ? true : fail_memory(err);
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
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; i < stronger->settings[id].count; i++)
            if (!store(&config->settings[id], span_of(stronger->settings[id].items[i].value),
                       stronger->settings[id].items[i].source))
                return fail_memory(err);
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

bool config_is(const struct config *config, enum option_id id, const char *value)
{
    const char *actual = config_value(config, id);
    return actual && !strcmp(actual, value);
}

bool config_flag(const struct config *config, enum option_id id)
{
    return config_is(config, id, "true");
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
}
