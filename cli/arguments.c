#include "cli/arguments.h"

#include <stdio.h>
#include <string.h>

static bool take_value(const struct option *option, const char *attached, char ***words,
                       const char **value, struct error *err)
{
    *value = attached;
    if (option->shape == SHAPE_FLAG) {
        *value = "true";
        return attached ? fail(err, "--%s takes no value", option->name) : true;
    }
    if (!attached && option->shape == SHAPE_OPTIONAL)
        *value = option->fallback;
    else if (!attached && **words && !text_starts_with(**words, "--"))
        *value = *(*words)++;
    return *value ? true : fail(err, "--%s needs a value: %s", option->name, option->value_name);
}

static bool parse_option(const char *word, char ***words, struct config *config, struct error *err)
{
    struct span name = {word + 2, strcspn(word + 2, "=")};
    const char *attached = name.data[name.length] ? name.data + name.length + 1 : NULL;
    enum option_id id;
    const char *value;
    if (!option_find(name, &id, err) ||
        !take_value(&option_table[id], attached, words, &value, err))
        return false;
    char source[64];
    text_format(source, sizeof source, "--%s", option_table[id].name);
    return config_add(config, id, span_of(value), source, err);
}

bool arguments_parse(char **words, struct config *config, struct arguments *arguments,
                     struct error *err)
{
    *arguments = (struct arguments){0};
    while (*words && (*words)[0] == '-') {
        const char *word = *words++;
        if (!strcmp(word, "--"))
            break;
        if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            arguments->wants_help = true;
        } else if (!strcmp(word, "-c")) {
            if (!*words)
                return fail(err, "-c needs a command");
            arguments->shell_text = *words++;
        } else if (word[1] != '-') {
            return fail(err, "unknown option %s", word);
        } else if (!parse_option(word, &words, config, err)) {
            return false;
        }
    }
    arguments->rest = words;
    return true;
}

void arguments_print_options(void)
{
    for (const struct option *option = option_table; option < option_table + OPTION_COUNT;
         option++) {
        if (option->section)
            printf("\n%s:\n", option->section);
        char usage[64];
        text_format(usage, sizeof usage, "--%s", option->name);
        if (option->value_name)
            text_append(usage, sizeof usage, option->shape == SHAPE_OPTIONAL ? "[=%s]" : " %s",
                        option->value_name);
        printf("  %-28s %s", usage, option->help);
        if (option->shape == SHAPE_SINGLE && option->fallback)
            printf(" (default %s)", option->fallback);
        if (option->variable)
            printf("\n  %-28s also $%s", "", option->variable);
        printf("\n");
    }
}
