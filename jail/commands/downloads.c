#include "jail/commands/downloads.h"

#include "jail/commands/shell_text.h"

#include <string.h>

#define DOWNLOADERS "curl wget"

static ino_t pipe_at(const struct started_command *command, const char *descriptor)
{
    char name[32];
    struct stat status;
    return text_format(name, sizeof name, "fd/%s", descriptor) &&
                   fstatat(command->process, name, &status, 0) == 0 && S_ISFIFO(status.st_mode)
               ? status.st_ino
               : 0;
}

/* Then its standard output carries no download. */
static bool saves_to_file(const char *name, char *const *arguments, size_t count)
{
    bool is_wget = !strcmp(name, "wget");
    for (size_t i = 0; i < count; i++) {
        const char *word = arguments[i];
        const char *next = i + 1 < count ? arguments[i + 1] : "";
        bool is_short = word[0] == '-' && word[1] != '-';
        bool names_output = is_short ? text_ends_with(word, is_wget ? "O" : "o")
                                     : word_is_one_of(word, "--output --output-document");
        if (names_output)
            return !word_is_one_of(next, "- /dev/stdout");
        if (is_wget && (text_ends_with(word, "O-") || !strcmp(word, "--output-document=-")))
            return false;
    }
    return is_wget;
}

static struct pipe_user describe(const struct started_command *command,
                                 const struct readings *readings)
{
    struct pipe_user user = {.input = pipe_at(command, "0"), .output = pipe_at(command, "1")};
    for (const struct reading *one = readings->each; one < readings->each + readings->count;
         one++) {
        struct interpreted program = reading_interpreted(one);
        const char *name = reading_is_one_of(one, DOWNLOADERS);
        user.downloads |= name && !saves_to_file(name, one->arguments.items, one->arguments.count);
        user.runs_input |= program.source == FROM_INPUT;
        if (program.source == FROM_FILE && (text_starts_with(program.value, "/dev/fd/") ||
                                            text_starts_with(program.value, "/proc/self/fd/"))) {
            user.input = pipe_at(command, path_basename(program.value));
            user.runs_input = true;
        }
    }
    return user;
}

/* Follows pipes from `start` to a download against the flow, or with it to an interpreter. */
static bool reaches_end(const struct download_pipes *pipes, ino_t start, bool upstream)
{
    ino_t reached[PIPES_REMEMBERED + 1] = {start};
    bool is_taken[PIPES_REMEMBERED] = {0};
    for (size_t at = 0, count = 1; at < count; at++) {
        for (size_t i = 0; reached[at] && i < SMALLER(pipes->added, PIPES_REMEMBERED); i++) {
            const struct pipe_user *user = &pipes->each[i];
            if (is_taken[i] || (upstream ? user->output : user->input) != reached[at])
                continue;
            if (upstream ? user->downloads : user->runs_input)
                return true;
            is_taken[i] = true;
            reached[count++] = upstream ? user->input : user->output;
        }
    }
    return false;
}

bool downloads_join_pipes(struct download_pipes *pipes, const struct started_command *command,
                          const struct readings *readings)
{
    if (command->process < 0)
        return false;
    struct pipe_user user = describe(command, readings);
    bool passes_on = user.input && user.output;
    if (!passes_on && !(user.downloads && user.output) && !(user.runs_input && user.input))
        return false;
    if ((user.downloads || reaches_end(pipes, user.input, true)) &&
        (user.runs_input || reaches_end(pipes, user.output, false)))
        return true;
    pipes->each[pipes->added++ % PIPES_REMEMBERED] = user;
    return false;
}

static size_t program_at(const struct strings *words)
{
    size_t at = 0;
    while (at + 1 < words->count &&
           (word_is_one_of(path_basename(words->items[at]), "sudo doas env exec command nohup") ||
            words->items[at][0] == '-' || strchr(words->items[at], '=')))
        at++;
    return at;
}

/* Its words are cut off where a substitution starts, so a lone $ is left of that. */
static bool runs_substitution(const char *name, char *const *arguments, size_t count)
{
    count -= count && word_is_one_of(arguments[count - 1], "$");
    struct interpreted program = interpreter_read(name, arguments, count);
    return (!count && word_is_one_of(name, "eval source .")) ||
           (program.source != FROM_NOWHERE && !program.value[0]);
}

bool downloads_are_run_by(const char *text)
{
    AUTO_SHELL_TEXT struct shell_text shell = {0};
    struct shell_command command = {0};
    bool is_run = false;
    bool has_download = false;
    bool would_run = false;
    bool is_open = (strstr(text, "curl") || strstr(text, "wget")) && shell_text_open(&shell, text);
    while (is_open && !is_run && shell_text_next(&shell, &command) && command.words.count) {
        size_t at = program_at(&command.words);
        const char *name = path_basename(command.words.items[at]);
        char *const *arguments = command.words.items + at + 1;
        size_t count = command.words.count - at - 1;
        bool downloads =
            word_is_one_of(name, DOWNLOADERS) && !saves_to_file(name, arguments, count);
        has_download &= command.is_piped;
        is_run = (downloads && command.is_substituted && would_run) ||
                 (has_download && interpreter_read(name, arguments, count).source == FROM_INPUT);
        has_download |= downloads;
        would_run = runs_substitution(name, arguments, count);
    }
    strings_clear(&command.words);
    return is_run;
}
