#include "cli/arguments.h"

#include "conf/values.h"

#include <stdio.h>
#include <string.h>

static const char *commands_of(const struct option *option)
{
    return option->only_for ? option->only_for : "run,proxy";
}

bool arguments_include(const struct command *command, const struct option *option)
{
    if (command == &command_serve)
        return value_lists(commands_of(option), "run") &&
               !value_lists("detach,keep-fd,control-fd", option->name);
    bool shows_a_run =
        command == &command_check || command == &command_explain || command == &command_profile;
    shows_a_run |= command == &command_enter || command == &command_ssh_config;
    return value_lists(commands_of(option), command->name) ||
           (shows_a_run && value_lists(commands_of(option), "run"));
}

/* The next word stays the command, as which it could be meant. */
static void point_out_missing_equals(const struct option *option, char *const *next)
{
    if (option->shape == SHAPE_OPTIONAL && next[0] && next[1] && text_starts_with(next[1], "--") &&
        option->validate && option->validate(span_of(next[0]), &(struct error){0}))
        notice("'%s' is taken as the command; as a value, write --%s=%s", next[0], option->name,
               next[0]);
}

/* `given` is what follows '=', or NULL; the value may also be the next word. */
static bool add_value(struct config *config, enum option_id id, char *given, char ***words,
                      struct error *err)
{
    const struct option *option = &option_table[id];
    const char *implied = option->shape == SHAPE_FLAG       ? "true"
                          : option->shape == SHAPE_OPTIONAL ? option->fallback
                                                            : NULL;
    if (given && option->shape == SHAPE_FLAG)
        return fail(err, "--%s takes no value", option->name);
    if (!given && !implied && **words && !text_starts_with(**words, "--"))
        given = *(*words)++;
    if (!given && !implied)
        return fail(err, "--%s needs a value: %s", option->name, option->value_name);

    if (!given)
        point_out_missing_equals(option, *words);
    char source[64];
    text_format(source, sizeof source, "--%s", option->name);
    bool added = config_add(config, id, span_of(given ? given : implied), source, err);
    if (given && option->is_secret)
        memset(given, '*', strlen(given));
    return added;
}

static bool parse_option(const struct command *command, char *name, char ***words,
                         struct config *config, struct error *err)
{
    size_t length = strcspn(name, "=");
    enum option_id id;
    if (!option_find((struct span){name, length}, command->name, &id, err))
        return false;
    const struct option *option = &option_table[id];
    if (!arguments_include(command, option))
        return fail(err, "--%s is an option of %s, not of %s", option->name, commands_of(option),
                    command->name);
    return add_value(config, id, name[length] ? name + length + 1 : NULL, words, err);
}

bool arguments_parse(const struct command *command, char **words, struct invocation *invocation,
                     struct error *err)
{
    /* Except in a command to run, options may follow other words; those move to the front. */
    char **kept = invocation->rest = words;
    while (*words && (((*words)[0] == '-' && (*words)[1]) || !command->takes_command)) {
        char *word = *words++;
        if ((invocation->has_dashes = !strcmp(word, "--")))
            break;
        if (word[0] != '-' || !word[1]) {
            *kept++ = word;
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            invocation->wants_help = true;
        } else if (!strcmp(word, "-c")) {
            if (!*words)
                return fail(err, "-c needs a command");
            invocation->shell_text = *words++;
        } else if (!strcmp(word, "-o") && command == &command_report) {
            if (!add_value(&invocation->given, OPTION_OUTPUT, NULL, &words, err))
                return false;
        } else if (word[1] != '-') {
            return fail(err, "unknown option %s", word);
        } else if (!parse_option(command, word + 2, &words, &invocation->given, err)) {
            return false;
        }
    }
    invocation->operand_count = (size_t)(kept - invocation->rest);
    while ((*kept++ = *words++))
        continue;
    return true;
}

static void print_option(const struct command *command, const struct option *option)
{
    char usage[64];
    text_format(usage, sizeof usage, "--%s", option->name);
    if (option->value_name)
        text_append(usage, sizeof usage, option->shape == SHAPE_OPTIONAL ? "[=%s]" : " %s",
                    option->value_name);
    printf("  %-26s %s", usage, option->help);
    if (option->shape == SHAPE_SINGLE && option->fallback)
        printf(" (default %s)", option == &option_table[OPTION_LEVEL] && command->default_level
                                    ? command->default_level
                                    : option->fallback);
    if (option->variable)
        printf("\n  %-26s also $%s", "", option->variable);
    printf("\n");
}

void arguments_print_help(const struct command *command)
{
    printf("%s", command->usage);
    const char *section = NULL;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        section = option_table[id].section ? option_table[id].section : section;
        if (!arguments_include(command, &option_table[id]))
            continue;
        if (section)
            printf("\n%s:\n", section);
        section = NULL;
        print_option(command, &option_table[id]);
    }
}
