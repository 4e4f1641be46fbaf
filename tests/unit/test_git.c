#include "unit.h"

#include "files/git/entries.h"
#include "files/git/keys.h"
#include "files/git/merge.h"
#include "files/git/pack.h"
#include "files/path_glob.h"

TEST(keys_are_judged_with_their_values)
{
    static const struct {
        const char *section, *key, *value;
        enum git_key_class expected;
    } cases[] = {
        {"user", "name", "A. N. Other", GIT_KEY_HARMLESS},
        {"user", "name", "a\nb", GIT_KEY_UNSAFE},
        {"user", "signingkey", "x", GIT_KEY_UNSAFE},
        {"advice", "anything", "false", GIT_KEY_HARMLESS},
        {"core", "bare", "", GIT_KEY_HARMLESS},
        {"core", "bar", "true", GIT_KEY_UNSAFE},
        {"core", "hookspath", ".husky/_", GIT_KEY_UNSAFE},
        {"core", "fsmonitor", "true", GIT_KEY_UNSAFE},
        {"core", "worktree", "/home/user", GIT_KEY_WORK_TREE},
        {"alias", "name", "status", GIT_KEY_UNSAFE},
        {"include", "path", "x", GIT_KEY_UNSAFE},
        {"submodule", "update", "rebase", GIT_KEY_HARMLESS},
        {"submodule", "update", "!sh", GIT_KEY_UNSAFE},
        {"extensions", "refstorage", "files:///elsewhere", GIT_KEY_UNSAFE},
        {"remote", "uploadpack", "x", GIT_KEY_UNSAFE},
        {"remote", "vcs", "x", GIT_KEY_UNSAFE},
        {"branch", "merge", "refs/heads/a", GIT_KEY_HARMLESS},
        {"branch", "mergeoptions", "-s x", GIT_KEY_UNSAFE},
        {"branch", "remote", ".", GIT_KEY_HARMLESS},
        {"branch", "remote", "origin", GIT_KEY_REMOTE_NAME},
        {"branch", "remote", "..", GIT_KEY_LOCAL_REMOTE},
        {"branch", "pushremote", "helper::x", GIT_KEY_UNSAFE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (git_key_classify(cases[i].section, cases[i].key, cases[i].value) != cases[i].expected)
            fail_msg("%s.%s = %s", cases[i].section, cases[i].key, cases[i].value);
}

TEST(only_ordinary_urls_are_harmless)
{
    static const char *const urls[][12] = {
        [GIT_KEY_HARMLESS] = {"https://a.test/r.git", "http://u:p@a.test:8080/r", "git://a.test/r",
                              "ssh://git@[::1]:22/r", "git@a.test:o/r.git", "a.test:r"},
        [GIT_KEY_LOCAL_REMOTE] = {"/srv/r.git", "../r", "r", "./a:b", "file:///srv/r", "~/r"},
        [GIT_KEY_UNSAFE] = {"", "ext::sh -c x", "helper::x", "helper://x", "HTTPS://a.test/r",
                            "-oProxyCommand=x:r", "ssh://-oProxyCommand/r", "ssh://u@-o/r",
                            "ssh://%2do/r", "ssh://`x`/r", "$(x):r"},
    };
    for (size_t expected = 0; expected < COUNT_OF(urls); expected++)
        for (const char *const *url = urls[expected]; *url; url++)
            if (git_key_classify("remote", "url", *url) != expected)
                fail_msg("%s", *url);
}

static bool accepts_srv(const void *context, const char *url)
{
    (void)context;
    return text_starts_with(url, "/srv/");
}

static const struct git_merge_filter filter = {accepts_srv, NULL, NULL};

TEST(only_harmless_changes_are_merged)
{
    static const struct {
        const char *base, *changed, *merged;
        enum git_merge_result result;
    } cases[] = {
        {"# a\n[User]\n name=a ; b\n[x]y", "[user]name=\"c#\"\n[x]y",
         "# a\n[User]\n\tname = \"c#\"\n[x]y", GIT_MERGE_WHOLE},
        {"[x]y", "[x]y\n[core]pager=x\nbare", "[x]y\n[core]\n\tbare\n", GIT_MERGE_PARTIAL},
        {"[core]\npager=x\n", "", "[core]\npager=x\n", GIT_MERGE_PARTIAL},
        {"[branch \"a\"]\nmerge=m\n", "[branch \"b\\\"\"]merge=m",
         "[branch \"b\\\"\"]\n\tmerge = m\n", GIT_MERGE_WHOLE},
        {"", "[branch.a]remote=r\n[remote \"r\"]url=/srv/r",
         "[remote \"r\"]\n\turl = /srv/r\n[branch \"a\"]\n\tremote = r\n", GIT_MERGE_WHOLE},
        {"", "[branch.a]remote=r\n[remote \"r\"]url=/home/r\nfetch=f", "", GIT_MERGE_PARTIAL},
        {"[remote \"r\"]url=a:b\n", "", "[remote \"r\"]url=a:b\n", GIT_MERGE_PARTIAL},
        {"", "[user]name=a\\\n[core]pager=x", "[user]\n\tname = a[core]pager=x\n", GIT_MERGE_WHOLE},
        {"", "[user]name=a\\n[core]", "", GIT_MERGE_PARTIAL},
        {"[user]name=a\\\n", "[user]email=b", "", GIT_MERGE_FAILED},
        {"", "name=a", "", GIT_MERGE_FAILED},
        {"", "[user]name=\"a", "", GIT_MERGE_FAILED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer out = {0};
        if (git_merge_harmless(span_of(cases[i].base), span_of(cases[i].changed), filter, &out) !=
                cases[i].result ||
            !span_equals(buffer_span(&out), cases[i].merged))
            fail_msg("case %zu", i);
    }
}

TEST(the_target_wins_where_both_have_changed)
{
    AUTO_BUFFER struct buffer out = {0};
    assert_int_equal(git_merge_onto(span_of("[a]\nx=1\ny=1\n"), span_of("[a]\nx=2\ny=2\n"),
                                    span_of("[a]\nx=3\ny=1\nz=3\n"), &out),
                     GIT_MERGE_PARTIAL);
    assert_true(span_equals(buffer_span(&out), "[a]\nx=3\n\ty = 2\nz=3\n"));
}

TEST(no_text_smuggles_a_key_through_a_merge)
{
    static const char *const pieces[] = {
        "[user]", "[core]", "[branch \"", "\"]", "name=", "pager=", "merge=", "\n",
        "\n",     "\r",     "\\",         "\"",  "#",     " ",      "x"};
    uint64_t seed = 1;
    size_t merged_count = 0;
    for (int round = 0; round < 50000; round++) {
        AUTO_BUFFER struct buffer changed = {0};
        AUTO_BUFFER struct buffer out = {0};
        AUTO_GIT_ENTRIES struct git_entries entries = {0};
        buffer_add_text(&changed, "[user]name=");
        for (unsigned left = next_random(&seed, 12); left; left--)
            buffer_add_text(&changed, pieces[next_random(&seed, COUNT_OF(pieces))]);
        if (git_merge_harmless(span_of("[core]"), buffer_span(&changed), filter, &out) ==
            GIT_MERGE_FAILED)
            continue;
        assert_true(git_entries_parse(&entries, buffer_span(&out)));
        merged_count += entries.count > 1;
        for (size_t i = 0; i < entries.count; i++)
            assert_false(entries.items[i].key && !strcmp(entries.items[i].key, "pager"));
    }
    assert_true(merged_count > 1000);
}

TEST(deltas_stay_within_their_base)
{
    AUTO_BUFFER struct buffer out = {0};
    struct span delta = BYTES("\x06\x05\x91\x02\x03\x02xy");
    assert_true(git_delta_apply(span_of("abcdef"), delta, &out));
    assert_true(span_equals(buffer_span(&out), "cdexy"));
    assert_false(git_delta_apply(span_of("abcd"), delta, &out));
    delta.length--;
    assert_false(git_delta_apply(span_of("abcdef"), delta, &out));
}

TEST(globs_match_paths_that_do_not_exist)
{
    static const char *const cases[][3] = {
        {".env.*", "/p/.env.a", "/p/.env.a"},
        {".env.*", "/p/a/.env.a", ""},
        {".env.*", "/pp/.env.a", ""},
        {"**/*.sh", "/p/a.sh", "/p/a.sh"},
        {"**/*.sh", "/p/a/b.sh/c", "/p/a/b.sh"},
        {"*/./x/**/y", "/p/a/x/y", "/p/a/x/y"},
        {"*/x", "/p/a", ""},
        {"**", "/p/a", "/p"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(path_glob_match("/p", cases[i][0], cases[i][1]), strlen(cases[i][2]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_judged_with_their_values),
        cmocka_unit_test(only_ordinary_urls_are_harmless),
        cmocka_unit_test(only_harmless_changes_are_merged),
        cmocka_unit_test(the_target_wins_where_both_have_changed),
        cmocka_unit_test(no_text_smuggles_a_key_through_a_merge),
        cmocka_unit_test(deltas_stay_within_their_base),
        cmocka_unit_test(globs_match_paths_that_do_not_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
