#include "unit.h"

#include "files/git_keys.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_judged_with_their_values),
        cmocka_unit_test(only_ordinary_urls_are_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
