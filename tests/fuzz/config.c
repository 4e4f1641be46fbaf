/*
 * Configuration: a document goes from bytes to a policy, and no file is opened on the way. What
 * loads is valid, safe to show, and denies what it says it denies.
 */
#include "fuzz.h"

#include "conf/document.h"
#include "conf/policy.h"
#include "conf/presets.h"

#include <string.h>

/* With neither .json nor .conf, the content decides on the format. */
static const char name[] = "document";

static bool load(struct span content, struct config *config)
{
    AUTO_STRINGS struct strings remarks = {0};
    struct error err = {0};
    bool loaded = document_parse(config, name, content, &remarks, &err);
    REQUIRE(loaded || text_starts_with(err.text, name));
    return loaded;
}

static void describe(const struct config *config, struct buffer *out)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        for (size_t i = 0; i < config->settings[id].count; i++) {
            const struct setting *setting = &config->settings[id].items[i];
            const struct option *option = &option_table[id];
            REQUIRE(!option->validate ||
                    option->validate(span_of(setting->value), &(struct error){0}));
            size_t start = buffer_length(out);
            config_describe(id, setting, out);
            struct span line = span_from(buffer_span(out), start);
            REQUIRE(line.length && is_harmless((struct span){line.data, line.length - 1}));
        }
    }
}

static void check_mark_changes_nothing(struct span input, const struct buffer *described)
{
    if (input.length && (uint8_t)input.data[0] >= 0xef) /* it may have one */
        return;
    AUTO_BUFFER struct buffer marked = {0};
    AUTO_BUFFER struct buffer again = {0};
    buffer_add_text(&marked, "\xef\xbb\xbf");
    buffer_add_span(&marked, input);
    struct config config = {0};
    REQUIRE(load(buffer_span(&marked), &config));
    describe(&config, &again);
    REQUIRE(same_content(described, &again));
    config_clear(&config);
}

static void check_denials(const struct policy *policy, const struct settings *denied)
{
    for (size_t i = 0; i < denied->count; i++) {
        struct rule rule;
        REQUIRE(rule_parse(span_of(denied->items[i].value), &rule, &(struct error){0}));
        struct endpoint target = {rule.host, rule.last_port};
        if (rule.kind == RULE_SUBDOMAINS &&
            !text_format(target.host.name, sizeof target.host.name, "a.%s", rule.host.name))
            continue;
        for (char *star; (star = strchr(target.host.name, '*'));)
            *star = 'a';
        REQUIRE(policy_judge(policy, &target).ruling == RULING_DENIED);
    }
}

static void check_policy(struct config *config)
{
    struct error err = {0};
    struct policy policy = {0};
    if (presets_expand(config, &err) && policy_build(&policy, config, &err))
        check_denials(&policy, &config->settings[OPTION_DENY]);
    else
        REQUIRE(err.text[0]);
    policy_clear(&policy);
}

void fuzz_config(struct span input)
{
    struct config config = {0};
    if (load(input, &config)) {
        AUTO_BUFFER struct buffer described = {0};
        describe(&config, &described);
        check_mark_changes_nothing(input, &described);
        check_policy(&config);
    }
    config_clear(&config);
}
