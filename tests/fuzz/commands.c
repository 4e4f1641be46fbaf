/*
 * Command rules: a rule on the first line, and then a command's words with a NUL after each. The
 * judge sees an empty file tree. A command that has a rule's words is denied, also behind busybox;
 * @dangerous is the sum of its parts and takes no mention for a command; a moved rule is the same.
 */
#include "fuzz.h"

#include "conf/command_rule.h"
#include "jail/commands/judge.h"

#include <string.h>

static const struct project project = {.directory = "/home/me/work",
                                       .workspace = "/home/me/work",
                                       .outermost = "/home/me/work",
                                       .home = "/home/me"};

static const struct command_search no_path;

/* The parts of the rule that deny the command; 0 if it runs. */
static unsigned judge_by(const char *rule, const struct strings *words)
{
    const struct program_tree tree = {-1, &(struct view){0}, &no_path};
    struct command_sets sets = {0};
    struct strings split = {0};
    struct command_rules *rules = command_sets_add(&sets, RULES_OF_JAIL);
    REQUIRE(rules && command_rule_resolve(rule, &project, &split, &(struct error){0}) &&
            command_list_add(&rules->deny, rule, "the fuzzer", &split));
    struct command_judge judge = {.sets = &sets};
    struct started_command command = {tree, &project, project.directory, words->items[0], "",
                                      -1,   words,    .caller = "",      .process = -1};
    struct command_ruling ruling;
    REQUIRE(command_judge_prepare(&judge, &tree));
    command_judge_decide(&judge, &command, (struct lifted_rules){0}, &ruling);
    unsigned parts = ruling.kind == COMMAND_RUNS ? 0 : ruling.dangers;
    REQUIRE(ruling.kind == COMMAND_RUNS || (ruling.kind == COMMAND_DENIED && parts));
    REQUIRE(!parts || command_judge_lift(&judge, (struct lifted_rule){ruling.rule, parts}));
    command_judge_decide(&judge, &command, (struct lifted_rules){0}, &ruling);
    REQUIRE(ruling.kind == COMMAND_RUNS);
    command_judge_clear(&judge);
    command_sets_clear(&sets);
    return parts;
}

static void add_words(struct strings *words, const struct strings *more, size_t first)
{
    for (size_t i = first; i < more->count; i++)
        REQUIRE(strings_add(words, more->items[i]));
}

static void check_own_words(const char *rule, const struct strings *split,
                            const struct strings *others)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings wrapped = {0};
    REQUIRE(strings_add(&words, split->items[0]) && strings_add(&wrapped, "busybox"));
    add_words(&words, others, 1);
    add_words(&words, split, 1);
    add_words(&wrapped, &words, 0);
    REQUIRE(judge_by(rule, &words) && judge_by(rule, &wrapped));
    REQUIRE(command_rule_may_cover(rule, rule));
}

static void check_move(const char *rule, const struct strings *split)
{
    AUTO_STRINGS struct strings again = {0};
    struct error err;
    AUTO_FREE char *moved = command_rule_move(rule, &project, project.workspace, &err);
    REQUIRE(moved);
    if (strlen(rule) > 1000) /* quotes can take it past the longest */
        return;
    REQUIRE(command_rule_resolve(moved, &project, &again, &err) && again.count == split->count);
    for (size_t i = 0; i < split->count; i++)
        REQUIRE(!strcmp(split->items[i], again.items[i]));
}

static void check_rule(const char *rule, const struct strings *words)
{
    AUTO_STRINGS struct strings split = {0};
    struct error err = {0};
    if (!command_rule_resolve(rule, &project, &split, &err)) {
        REQUIRE(*err.text);
        return;
    }
    judge_by(rule, words);
    check_move(rule, &split);
    if (!strchr(split.items[0], '/') && !command_rule_dangers(split.items[0]))
        check_own_words(rule, &split, words);
}

static void check_dangers(const struct strings *words)
{
    unsigned all = judge_by(COMMAND_GROUP, words);
    REQUIRE(judge_by(COMMAND_GROUP ":download", words) == (all & 1U << DANGER_DOWNLOAD));
    static char quoted[1 << 16];
    const char *last = words->items[words->count - 1];
    AUTO_STRINGS struct strings mention = {0};
    REQUIRE(strings_add_all(&mention, (const char *[]){"sh", "-c", NULL}) &&
            strings_adopt(&mention,
                          text_new("echo %s", text_shell_quote(quoted, sizeof quoted, last))));
    REQUIRE(!judge_by(COMMAND_GROUP, &mention));
}

void fuzz_commands(struct span input)
{
    AUTO_FREE char *rule = text_copy(take_until(&input, '\n'));
    AUTO_STRINGS struct strings words = {0};
    while (input.length || !words.count)
        REQUIRE(strings_adopt(&words, text_copy(take_until(&input, '\0'))));
    check_rule(rule, &words);
    check_dangers(&words);
}
