#include "unit.h"

#include "base/path.h"
#include "conf/values.h"
#include "files/git_config.h"
#include "files/view.h"

TEST(only_harmless_git_settings_stay)
{
    static const char *const cases[][2] = {
        {"[core]\n\tbare = false\n\tfsmonitor = x\n", "[core]\n\tbare = false\n"},
        {"[CORE]\r\nHooksPath=x\r\n# note\r\n", "[CORE]\r\n# note\r\n"},
        {"[core] pager = x\nbare = true\n", ""},
        {"[user]\nname = a \\\n[core]\npager = x\n", "[user]\n[core]\n"},
        {"[user]\n[alias \"\\\"]\nname = !x\n", "[user]\n"},
        {"[user]\nname = a\r[core]\rpager = x\n", "[user]\n"},
        {"[core.x]\nbare = true\n[include]\npath = x\n", "[include]\n"},
        {"[remote \"a\"]\nurl = \"ext::sh\"\nurl = ssh://[::1]/r\nuploadpack = x\n",
         "[remote \"a\"]\nurl = ssh://[::1]/r\n"},
        {"[submodule \"a\"]\nupdate = !x\n", "[submodule \"a\"]\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer kept = {0};
        char dropped[256];
        assert_true(git_config_keep_harmless(span_of(cases[i][0]), &kept, dropped, sizeof dropped));
        if (!span_equals(buffer_span(&kept), cases[i][1]))
            fail_msg("case %zu", i);
    }
}

TEST(the_specific_path_wins_then_the_rank_then_the_stricter)
{
    static const struct view_entry entries[] = {
        {VIEW_READ, "/", .rank = RANK_LEVEL},     {VIEW_HIDE, "/a", .rank = RANK_USER},
        {VIEW_WRITE, "/a", .rank = RANK_USER},    {VIEW_WRITE, "/a/b", .rank = RANK_USER},
        {VIEW_HIDE, "/keys", .rank = RANK_LEVEL}, {VIEW_READ, "/keys", .rank = RANK_USER},
    };
    struct view view = {0};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        assert_true(view_put(&view, entries[i], &(struct error){0}));
    view_sort(&view);
    assert_int_equal(view.count, 4);
    assert_int_equal(view_at(&view, "/a/bc")->kind, VIEW_HIDE);
    assert_int_equal(view_at(&view, "/a/b/c")->kind, VIEW_WRITE);
    assert_int_equal(view_at(&view, "/keys/k")->kind, VIEW_READ);
    assert_string_equal(view_at(&view, "/ab")->path, "/");
    view_clear(&view);
}

TEST(sizes)
{
    assert_int_equal(value_bytes("1.5G"), 3U << 29);
    assert_int_equal(value_bytes("512 MiB"), 512 << 20);
    assert_int_equal(value_bytes("2mb"), 2 << 20);
    static const char *const bad[] = {"512", "M", "-1G", "1X", "1Gx", "99999999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(value_check_size(span_of(bad[i]), &(struct error){0}));
}

TEST(normalising)
{
    char path[PATH_MAX] = "/a/./b//../../../c/";
    path_normalise(path);
    assert_string_equal(path, "/c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_harmless_git_settings_stay),
        cmocka_unit_test(the_specific_path_wins_then_the_rank_then_the_stricter),
        cmocka_unit_test(sizes),
        cmocka_unit_test(normalising),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
