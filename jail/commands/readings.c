#include "jail/commands/readings.h"

#include "base/fd.h"
#include "conf/command_rule.h"
#include "files/programs/start.h"
#include "jail/commands/git_command.h"

#include <fnmatch.h>
#include <string.h>

struct reader {
    struct readings *readings;
    const struct started_command *command;
    const struct known_files *known;
    bool failed;
};

static void add_name(struct reader *reader, struct reading *reading, const char *name)
{
    if (name[0] && !strings_contain(&reading->names, name))
        reader->failed |= !strings_add(&reading->names, name);
}

/* NULL if there is no room for it. */
static struct reading *add_reading(struct reader *reader, const char *name,
                                   const struct strings *words, size_t first)
{
    if (reader->readings->count == MOST_READINGS)
        return NULL;
    struct reading *reading = &reader->readings->each[reader->readings->count++];
    add_name(reader, reading, name);
    for (size_t i = first; i < words->count; i++)
        reader->failed |= !strings_add(&reading->arguments, words->items[i]);
    return reading;
}

static void name_by_file(struct reader *reader, struct reading *reading, const char *given,
                         const char *real, int file)
{
    char path[PATH_MAX];
    add_name(reader, reading, path_basename(real));
    add_name(reader, reading, real);
    if (started_find(reader->command, reader->command->directory, given, false, path))
        add_name(reader, reading, path);
    reader->failed |= !known_files_name(reader->known, &reader->command->tree, file,
                                        path_basename(given), &reading->names);
}

static void add_file(struct reader *reader, const char *given, const struct strings *words,
                     size_t first)
{
    char real[PATH_MAX];
    const struct started_command *command = reader->command;
    struct reading *reading = add_reading(reader, path_basename(given), words, first);
    if (!reading || !started_find(command, command->directory, given, true, real))
        return;
    AUTO_CLOSE int file = program_tree_open(&command->tree, real);
    name_by_file(reader, reading, given, real, file);
}

/* The kernel starts it, so no other exec will be heard of. */
static void add_interpreter(struct reader *reader)
{
    const struct started_command *command = reader->command;
    struct program_start start = program_start_read(command->file);
    AUTO_STRINGS struct strings words = {0};
    if (start.kind != START_SCRIPT)
        return;
    reader->failed |= (start.argument[0] && !strings_add(&words, start.argument)) ||
                      !strings_add(&words, command->given);
    for (size_t i = 1; i < command->arguments->count; i++)
        reader->failed |= !strings_add(&words, command->arguments->items[i]);
    add_file(reader, start.path, &words, 0);
}

static const char *find_name(const struct reading *reading, const char *pattern)
{
    for (size_t i = 0; i < reading->names.count; i++)
        if (fnmatch(pattern, reading->names.items[i], FNM_PATHNAME) == 0)
            return reading->names.items[i];
    return NULL;
}

static void unwrap_loader(struct reader *reader, const struct strings *words)
{
    size_t at = 0;
    while (at < words->count && text_starts_with(words->items[at], "--"))
        at += 1U + word_is_one_of(words->items[at], "--library-path --preload --audit --argv0 "
                                                    "--inhibit-rpath --glibc-hwcaps-prepend "
                                                    "--glibc-hwcaps-mask");
    if (at < words->count)
        add_file(reader, words->items[at], words, at + 1);
}

static void unwrap_git(struct reader *reader, const struct reading *reading)
{
    AUTO_STRINGS struct strings words = {0};
    const char *dashed = find_name(reading, "git-?*");
    if (dashed) {
        reader->failed |= !strings_add(&words, dashed + strlen("git-"));
        for (size_t i = 0; i < reading->arguments.count; i++)
            reader->failed |= !strings_add(&words, reading->arguments.items[i]);
    } else if (reading_is_one_of(reading, "git")) {
        reader->failed |= !git_expand_alias(&reading->arguments, &words);
    }
    if (words.count)
        add_reading(reader, "git", &words, 0);
}

/* For programs that run another in their own process. */
static void unwrap(struct reader *reader, const struct reading *reading)
{
    const struct strings *words = &reading->arguments;
    struct interpreted program = reading_interpreted(reading);
    if (program.source == FROM_FILE)
        add_file(reader, program.value, words, program.rest);
    else if (program.source == FROM_MODULE)
        add_reading(reader, program.value, words, program.rest);
    else if (find_name(reading, "ld-*.so*") || reading_is_one_of(reading, "ld.so"))
        unwrap_loader(reader, words);
    else if (words->count && reading->names.count &&
             word_is_one_of(reading->names.items[0], "busybox toybox coreutils"))
        add_reading(reader, path_basename(words->items[0]), words, 1);
    else
        unwrap_git(reader, reading);
}

bool readings_find(struct readings *readings, const struct started_command *command,
                   const struct known_files *known)
{
    struct reader reader = {readings, command, known, false};
    const struct strings *words = command->arguments;
    struct reading *own = add_reading(&reader, path_basename(command->given), words, 1);
    name_by_file(&reader, own, command->given, command->path, command->file);
    /* A file that is many commands goes by this. A login shell has a dash before it. */
    if (words->count)
        add_name(&reader, own, path_basename(words->items[0] + (words->items[0][0] == '-')));
    for (size_t i = 0; i < readings->count; i++)
        unwrap(&reader, &readings->each[i]);
    add_interpreter(&reader);
    return !reader.failed;
}

const char *reading_is_one_of(const struct reading *reading, const char *list)
{
    for (size_t i = 0; i < reading->names.count; i++)
        if (word_is_one_of(reading->names.items[i], list))
            return reading->names.items[i];
    return NULL;
}

static bool is_in_folder(const struct reading *reading, const char *folder)
{
    for (size_t i = 0; i < reading->names.count; i++)
        if (text_starts_with(reading->names.items[i], folder))
            return true;
    return false;
}

bool reading_matches(const struct reading *reading, const struct command_rule *rule)
{
    const char *program = rule->words.items[0];
    bool is_named = text_ends_with(program, "/")
                        ? is_in_folder(reading, program)
                        : strings_contain(&reading->names, program) || find_name(reading, program);
    return is_named && command_rule_matches_words(&rule->words, reading->arguments.items,
                                                  reading->arguments.count);
}

struct interpreted reading_interpreted(const struct reading *reading)
{
    struct interpreted found = {.source = FROM_NOWHERE};
    for (size_t i = 0; i < reading->names.count && found.source == FROM_NOWHERE; i++)
        found = interpreter_read(reading->names.items[i], reading->arguments.items,
                                 reading->arguments.count);
    return found;
}

void readings_clear(struct readings *readings)
{
    for (size_t i = 0; i < readings->count; i++) {
        strings_clear(&readings->each[i].names);
        strings_clear(&readings->each[i].arguments);
    }
    readings->count = 0;
}
