#include "conf/command_rule.h"

#include "base/buffer.h"
#include "base/path.h"
#include "base/shell_words.h"

#include <fnmatch.h>
#include <string.h>

enum {
    LONGEST_RULE = 4000
};

static const char *const danger_names[DANGER_COUNT] = {
    [DANGER_REMOVE] = "remove",
    [DANGER_FORCE_PUSH] = "force-push",
    [DANGER_HARD_RESET] = "hard-reset",
    [DANGER_PUBLISH] = "publish",
    [DANGER_DISK] = "disk",
    [DANGER_SUDO] = "sudo",
    [DANGER_FORK_BOMB] = "fork-bomb",
    [DANGER_DOWNLOAD] = "download",
};

unsigned command_rule_dangers(const char *word)
{
    if (!strcmp(word, COMMAND_GROUP))
        return (1U << DANGER_COUNT) - 1;
    for (unsigned i = 0; text_starts_with(word, COMMAND_GROUP ":") && i < DANGER_COUNT; i++)
        if (!strcmp(word + strlen(COMMAND_GROUP ":"), danger_names[i]))
            return 1U << i;
    return 0;
}

static bool check_group(const struct strings *words, struct error *err)
{
    char parts[256] = "";
    if (command_rule_dangers(words->items[0]))
        return words->count == 1 || fail(err, "a group takes no further words");
    for (size_t i = 0; i < DANGER_COUNT; i++)
        text_append(parts, sizeof parts, "%s%s", i ? ", " : "", danger_names[i]);
    return fail(err, "the one group of commands is " COMMAND_GROUP ", with the parts %s", parts);
}

static bool check_program(const char *program, struct error *err)
{
    const char *name = strrchr(program, '/');
    if (!program[0] || program[0] == '-')
        return fail(err, "a rule starts with a program, as in 'git push'");
    if (!name && strpbrk(program, ",;|&"))
        return fail(err, "a rule names one program; give the option once for each");
    if (!name && (strchr(program, '(') || !strcmp(program, ".") || !strcmp(program, "..")))
        return fail(err,
                    "expected a program and words, as in 'git push', or a folder, as in ./bin/");
    if (name && strcspn(program, "*?[") < (size_t)(name - program))
        return fail(err, "only the last part of a program's path may be a glob");
    return program[0] != '~' || program[1] == '/' || fail(err, "only ~/ stands for a home folder");
}

/* Each would make a rule that silently matches nothing. */
static bool check_bytes(struct span text, struct error *err)
{
    static const char *const lookalikes[] = {"\u00a0", "\u200b", "\ufeff", "\u2018",
                                             "\u2019", "\u201c", "\u201d"};
    if (text.length > LONGEST_RULE)
        return fail(err, "a command rule has at most %d bytes", LONGEST_RULE);
    if (span_find(span_trim(text), "\n\r") < span_trim(text).length ||
        memchr(text.data, 0, text.length))
        return fail(err, "a command rule is one line of text");
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (memmem(text.data, text.length, lookalikes[i], strlen(lookalikes[i])))
            return fail(err, "it has a typographic quote or an invisible character; type plain "
                             "ones, or match it with *");
    return true;
}

bool command_rule_split(struct span text, struct strings *words, struct error *err)
{
    bool is_closed;
    if (!check_bytes(text, err))
        return false;
    if (!shell_words_split(text, words, &is_closed))
        return fail_memory(err);
    if (!is_closed)
        return fail(err, "a quote is not closed");
    if (words->count && words->items[0][0] == '@')
        return check_group(words, err);
    for (size_t i = 1; i < words->count; i++)
        if (!strcmp(words->items[i], "|") || !strcmp(words->items[i], "&&") ||
            !strcmp(words->items[i], "||"))
            return fail(err, "a rule is about one program, so it cannot hold %s", words->items[i]);
    return check_program(words->count ? words->items[0] : "", err);
}

static bool make_absolute(char **program, const struct project *project, struct error *err)
{
    char path[PATH_MAX];
    if (!strchr(*program, '/'))
        return true;
    if (!project_absolute_path(project, *program, path, err))
        return false;
    path_normalise(path);
    char *absolute = text_new("%s%s", path, path[1] && text_ends_with(*program, "/") ? "/" : "");
    if (!absolute)
        return fail_memory(err);
    free(*program);
    *program = absolute;
    return true;
}

bool command_rule_resolve(const char *text, const struct project *project, struct strings *words,
                          struct error *err)
{
    return command_rule_split(span_of(text), words, err) &&
           make_absolute(&words->items[0], project, err);
}

static void add_quoted(struct buffer *text, const char *start, const char *rest)
{
    bool is_plain = (start[0] || rest[0]) && !strpbrk(start, " \t\"") && !strpbrk(rest, " \t\"");
    const char *quote = strchr(start, '\'') || strchr(rest, '\'') ? "\"" : is_plain ? "" : "'";
    buffer_format(text, "%s%s%s%s%s", buffer_length(text) ? " " : "", quote, start, rest, quote);
}

char *command_rule_move(const char *text, const struct project *from, const char *workspace,
                        struct error *err)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_BUFFER struct buffer moved = {0};
    if (!command_rule_resolve(text, from, &words, err))
        return NULL;
    const char *program = words.items[0];
    bool is_path = program[0] == '/';
    bool is_inside = is_path && from->workspace[1] && path_is_within(program, from->workspace);
    add_quoted(&moved, is_inside ? workspace : "",
               program + (is_inside ? strlen(from->workspace) : 0));
    for (size_t i = 1; i < words.count; i++)
        add_quoted(&moved, "", words.items[i]);
    buffer_add_u8(&moved, '\0');
    char *result = moved.failed ? NULL : strdup(is_path ? buffer_bytes(&moved) : text);
    if (!result)
        error_set(err, "out of memory");
    return result;
}

bool command_rule_check_denying(struct span text, struct error *err)
{
    AUTO_STRINGS struct strings words = {0};
    return command_rule_split(text, &words, err);
}

bool command_rule_check_allowing(struct span text, struct error *err)
{
    AUTO_STRINGS struct strings words = {0};
    return command_rule_split(text, &words, err) &&
           (words.items[0][0] != '@' || fail(err, "that group is for --deny-command"));
}

static bool matches(const char *pattern, const char *word)
{
    return !strcmp(pattern, word) || fnmatch(pattern, word, 0) == 0;
}

bool command_rule_matches_words(const struct strings *rule, char *const *arguments, size_t count)
{
    size_t next = 1;
    for (size_t i = 0; i < count && next < rule->count; i++)
        next += matches(rule->items[next], arguments[i]);
    return next >= rule->count;
}

static bool may_cover_program(const char *outer, const char *inner)
{
    bool is_path = strchr(outer, '/');
    bool is_comparable = outer[0] == '/' && inner[0] == '/';
    if (text_ends_with(outer, "/"))
        return !is_comparable || text_starts_with(inner, outer);
    if (is_path && is_comparable)
        return matches(outer, inner);
    return matches(path_basename(outer), path_basename(inner));
}

bool command_rule_may_cover(const char *outer, const char *inner)
{
    AUTO_STRINGS struct strings wide = {0};
    AUTO_STRINGS struct strings narrow = {0};
    struct error err;
    return command_rule_split(span_of(outer), &wide, &err) &&
           command_rule_split(span_of(inner), &narrow, &err) &&
           may_cover_program(wide.items[0], narrow.items[0]) &&
           command_rule_matches_words(&wide, narrow.items + 1, narrow.count - 1);
}
