#include "files/programs/rules.h"

#include <string.h>

struct command_rules *command_sets_add(struct command_sets *sets, enum rules_owner owner)
{
    struct command_rules *each = array_grow(sets->each, sets->count, sizeof *each);
    if (!each)
        return NULL;
    sets->each = each;
    each[sets->count] = (struct command_rules){.owner = owner};
    return &each[sets->count++];
}

bool command_list_add(struct command_list *list, const char *text, const char *source,
                      struct strings *words)
{
    struct command_rule *each = array_grow(list->each, list->count, sizeof *each);
    if (!each) {
        strings_clear(words);
        return false;
    }
    list->each = each;
    struct command_rule *rule = &each[list->count++];
    *rule = (struct command_rule){strdup(text), strdup(source), *words};
    *words = (struct strings){0};
    return rule->text && rule->source;
}

bool command_sets_list_programs(const struct command_sets *sets)
{
    for (size_t i = 0; i < sets->count; i++)
        if (sets->each[i].lists_programs)
            return true;
    return false;
}

static void transfer_list(struct codec *codec, struct command_list *list)
{
    size_t count = list->count;
    CODEC_VALUE(codec, count);
    for (size_t i = 0; i < count && !codec->failed; i++) {
        struct command_rule rule = codec->is_reading ? (struct command_rule){0} : list->each[i];
        const char *text = rule.text;
        const char *source = rule.source;
        codec_text(codec, &text);
        codec_text(codec, &source);
        codec_strings(codec, &rule.words);
        if (!codec->is_reading)
            continue;
        codec->failed |= !text || !source || !rule.words.count ||
                         !command_list_add(list, text, source, &rule.words);
        strings_clear(&rule.words);
    }
}

void command_sets_transfer(struct codec *codec, struct command_sets *sets)
{
    size_t count = sets->count;
    CODEC_VALUE(codec, count);
    for (size_t i = 0; i < count && !codec->failed; i++) {
        struct command_rules *rules =
            codec->is_reading ? command_sets_add(sets, RULES_OF_CALL) : &sets->each[i];
        codec->failed |= !rules;
        if (!rules)
            return;
        CODEC_VALUE(codec, rules->owner);
        CODEC_VALUE(codec, rules->lists_programs);
        transfer_list(codec, &rules->allow);
        transfer_list(codec, &rules->deny);
    }
}

void command_search_transfer(struct codec *codec, struct command_search *search)
{
    codec_strings(codec, &search->folders);
    codec_strings(codec, &search->stamps);
    codec->failed |= search->folders.count != search->stamps.count;
}

static void clear_list(struct command_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->each[i].text);
        free(list->each[i].source);
        strings_clear(&list->each[i].words);
    }
    free(list->each);
}

void command_sets_clear(struct command_sets *sets)
{
    for (size_t i = 0; i < sets->count; i++) {
        clear_list(&sets->each[i].allow);
        clear_list(&sets->each[i].deny);
    }
    free(sets->each);
    *sets = (struct command_sets){0};
}

void command_search_clear(struct command_search *search)
{
    strings_clear(&search->folders);
    strings_clear(&search->stamps);
}
