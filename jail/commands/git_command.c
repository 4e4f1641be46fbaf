#include "jail/commands/git_command.h"

#include "base/shell_words.h"
#include "jail/commands/started.h"

#include <string.h>
#include <strings.h>

static size_t words_of_option(const char *option)
{
    return word_is_one_of(option, "-c -C --git-dir --work-tree --namespace --config-env "
                                  "--super-prefix --attr-source")
               ? 2
               : 1;
}

size_t git_subcommand_at(const struct strings *arguments)
{
    size_t at = 0;
    while (at < arguments->count && arguments->items[at][0] == '-')
        at += words_of_option(arguments->items[at]);
    return SMALLER(at, arguments->count);
}

/* The value of the next such option before the subcommand, or NULL. Start with `at` 0. */
static const char *next_value(const struct strings *arguments, const char *option, size_t *at)
{
    while (*at + 1 < arguments->count && arguments->items[*at][0] == '-') {
        char **words = arguments->items + *at;
        *at += words_of_option(words[0]);
        if (!strcmp(words[0], option))
            return words[1];
    }
    return NULL;
}

/* One that starts with ! goes to a shell, whose programs are judged as they start. */
bool git_expand_alias(const struct strings *arguments, struct strings *expanded)
{
    size_t at = git_subcommand_at(arguments);
    char key[256];
    const char *alias = NULL;
    if (at == arguments->count || !text_format(key, sizeof key, "alias.%s=", arguments->items[at]))
        return true;
    size_t next = 0;
    for (const char *setting; (setting = next_value(arguments, "-c", &next));)
        alias = span_starts_nocase(span_of(setting), key) ? setting + strlen(key) : alias;
    for (size_t i = 0; alias && alias[0] != '!' && i < arguments->count; i++)
        if (!(i == at ? shell_words_split(span_of(alias), expanded, &(bool){0})
                      : strings_add(expanded, arguments->items[i])))
            return false;
    return true;
}

/* Git takes any start of a long option that is not ambiguous. */
static bool abbreviates(const char *word, const char *option, size_t shortest)
{
    size_t length = strcspn(word, "=");
    return length >= shortest && !strncmp(word, option, length);
}

static bool is_forced_by_setting(const struct strings *arguments)
{
    size_t next = 0;
    for (const char *setting; (setting = next_value(arguments, "-c", &next));) {
        const char *mirror = strcasestr(setting, ".mirror");
        if (span_starts_nocase(span_of(setting), "remote.") &&
            (strcasestr(setting, ".push=+") ||
             (mirror &&
              word_is_one_of(mirror + 1, "mirror mirror=true mirror=yes mirror=on mirror=1"))))
            return true;
    }
    return false;
}

struct push {
    bool has_force, has_lease, has_plus, is_dry_run;
};

/* Returns whether the next word is its value. */
static bool read_push_option(const char *word, struct push *push)
{
    if (word[1] != '-') {
        size_t flags = strcspn(word, "o");
        push->has_force |= memchr(word, 'f', flags) != NULL;
        push->is_dry_run |= memchr(word, 'n', flags) != NULL;
        return word[flags] && !word[flags + 1];
    }
    push->has_force |= !strcmp(word, "--force") || abbreviates(word, "--mirror", 3);
    push->has_force &= strcmp(word, "--no-force") != 0;
    push->has_lease |= abbreviates(word, "--force-with-lease", strlen("--force-w"));
    push->is_dry_run |= abbreviates(word, "--dry-run", 4);
    push->is_dry_run &= !abbreviates(word, "--no-dry-run", 7);
    return word_is_one_of(word, "--push-option --repo --receive-pack --exec --recurse-submodules");
}

bool git_pushes_by_force(const struct strings *arguments)
{
    size_t at = git_subcommand_at(arguments);
    if (at == arguments->count || !word_is_one_of(arguments->items[at], "push send-pack"))
        return false;
    struct push push = {0};
    bool has_options = true;
    while (++at < arguments->count) {
        const char *word = arguments->items[at];
        has_options &= strcmp(word, "--") != 0;
        push.has_plus |= word[0] == '+';
        if (has_options && word[0] == '-')
            at += read_push_option(word, &push);
    }
    return !push.is_dry_run &&
           (push.has_force || push.has_lease || push.has_plus || is_forced_by_setting(arguments));
}

bool git_resets_hard(const struct strings *arguments)
{
    size_t at = git_subcommand_at(arguments);
    bool is_hard = false;
    bool moves = false;
    if (at == arguments->count || strcmp(arguments->items[at], "reset") != 0)
        return false;
    while (++at < arguments->count) {
        const char *word = arguments->items[at];
        is_hard |= abbreviates(word, "--hard", 3);
        moves |= word[0] != '-' && !word_is_one_of(word, "HEAD @ HEAD~0 HEAD^0");
    }
    return is_hard && moves;
}

void git_change_directory(const struct strings *arguments, char *directory)
{
    size_t next = 0;
    for (const char *folder; (folder = next_value(arguments, "-C", &next));)
        if (folder[0] == '/')
            text_format(directory, PATH_MAX, "%s", folder);
        else
            text_append(directory, PATH_MAX, "/%s", folder);
}
