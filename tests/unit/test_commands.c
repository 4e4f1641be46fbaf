/* The readers of command lines and shell text, which the file guard runs on the workload's bytes.
 */
#include "unit.h"

#include "base/buffer.h"
#include "conf/command_rule.h"
#include "jail/commands/downloads.h"
#include "jail/commands/fork_bombs.h"
#include "jail/commands/git_command.h"
#include "jail/commands/shell_text.h"

static const char *const pieces[] = {
    "curl", "sh", "git", "push",     "reset", "--hard", "-c", "-f",       "-o",   "-C",
    "--",   "-",  "+",   "alias.a=", "a",     "f",      " ",  " ",        "\n",   "|",
    "&",    ";",  "(",   ")",        "{",     "}",      "'",  "\"",       "`",    "$(",
    "<<",   "<",  ">",   "\\",       "#",     "=",      "E",  "function", "\xff",
};

static char *random_text(uint64_t *seed, unsigned most)
{
    char text[512] = "";
    for (unsigned count = next_random(seed, most); count; count--)
        text_append(text, sizeof text, "%s", pieces[next_random(seed, COUNT_OF(pieces))]);
    return strdup(text);
}

static void assert_commands(const char *text, const char *expected)
{
    AUTO_SHELL_TEXT struct shell_text shell;
    struct shell_command command = {0};
    char found[256] = "";
    assert_true(shell_text_open(&shell, text));
    while (shell_text_next(&shell, &command) && command.words.count) {
        text_append(found, sizeof found, "%s", command.is_piped ? "|" : ";");
        for (size_t i = 0; i < command.words.count; i++)
            text_append(found, sizeof found, "[%s]", command.words.items[i]);
    }
    strings_clear(&command.words);
    assert_string_equal(found, expected);
}

TEST(shell_text_is_split_into_commands)
{
    assert_commands("a 'b; c' \"d | e\" && f || g | h", ";[a][b; c][d | e];[f];[g]|[h]");
    assert_commands("if A=1 a >x 2>&1; then { b < y; } fi # c", ";[a];[b]");
    assert_commands("a <<-'E' | b\n c\n\tE\nd", ";[a]|[b];[d]");
    assert_commands("a \"$(b) c; d\"; e", ";[a][$];[b];[e]");
    assert_commands("a \\\n b |\n c", ";[a][b]|[c]");
}

TEST(quoted_text_is_never_a_command)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = random_text(&seed, 30);
        char quoted[2048];
        AUTO_FREE char *mention =
            text_new("echo %s", text_shell_quote(quoted, sizeof quoted, text));
        (void)downloads_are_run_by(text);
        (void)fork_bomb_is_in(&(struct interpreted){FROM_TEXT, text, .is_shell = true});
        assert_false(downloads_are_run_by(mention));
        assert_false(fork_bomb_is_in(&(struct interpreted){FROM_TEXT, mention, .is_shell = true}));
    }
}

TEST(any_arguments_are_read_within_bounds)
{
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        AUTO_STRINGS struct strings words = {0};
        AUTO_STRINGS struct strings expanded = {0};
        for (unsigned count = next_random(&seed, 6); count; count--)
            assert_true(strings_adopt(&words, random_text(&seed, 3)));
        assert_true(git_expand_alias(&words, &expanded));
        assert_true(!git_pushes_by_force(&words) || strings_contain(&words, "push"));
        assert_true(!git_resets_hard(&words) || strings_contain(&words, "reset"));
        assert_true(interpreter_read(round % 2 ? "sh" : "python3", words.items, words.count).rest <=
                    words.count);
    }
}

TEST(a_rule_covers_only_narrower_ones)
{
    static const struct {
        const char *outer, *inner;
        bool covers;
    } cases[] = {
        {"git", "git status", true},        {"git status", "git", false},
        {"git st*", "git status -s", true}, {"git status", "git *", false},
        {"git", "/usr/bin/git", true},      {"/usr/bin/git", "/opt/git", false},
        {"/usr/", "/usr/bin/git", true},    {"/usr/bin/", "/usr/", false},
        {"git", "/usr/bin/", false},        {"sha*", "sha1sum", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(command_rule_may_cover(cases[i].outer, cases[i].inner), cases[i].covers);
}

TEST(a_moved_rule_keeps_its_words)
{
    static struct project project = {.directory = "/a/sub", .workspace = "/a"};
    static const char *const cases[][2] = {
        {"git  push", "git  push"},
        {"./bin/ a//b", "'/b c/sub/bin/' a//b"},
        {"../../x \"it's\" ''", "/x \"it's\" ''"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *moved =
            command_rule_move(cases[i][0], &project, "/b c", &(struct error){0});
        assert_string_equal(moved, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shell_text_is_split_into_commands),
        cmocka_unit_test(quoted_text_is_never_a_command),
        cmocka_unit_test(any_arguments_are_read_within_bounds),
        cmocka_unit_test(a_rule_covers_only_narrower_ones),
        cmocka_unit_test(a_moved_rule_keeps_its_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
