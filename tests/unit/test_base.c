#include "unit.h"

#include "base/base64.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/list.h"
#include "base/map.h"
#include "base/path.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(buffer_stops_at_its_limit)
{
    AUTO_BUFFER struct buffer buffer = {.limit = 8};
    buffer_add_text(&buffer, "12345678");
    buffer_consume(&buffer, 3);
    buffer_add_text(&buffer, "abc");
    assert_true(span_equals(buffer_span(&buffer), "45678abc"));
    buffer_add_text(&buffer, "!");
    buffer_consume(&buffer, 8);
    buffer_add_text(&buffer, "later");
    assert_true(buffer.failed);
    assert_int_equal(buffer_length(&buffer), 0);
}

TEST(empty_buffer_holds_no_memory)
{
    AUTO_BUFFER struct buffer buffer = {0};
    buffer_format(&buffer, "%1000d", 7);
    assert_int_equal(buffer_length(&buffer), 1000);
    buffer_consume(&buffer, 1000);
    assert_null(buffer.memory);
}

TEST(cursor_never_reads_past_the_end)
{
    struct cursor cursor = {.rest = BYTES("\x01\x02\x05xy")};
    assert_int_equal(cursor_number(&cursor, 2), 0x102);
    assert_true(cursor_vector(&cursor, 1).ran_out);
    assert_int_equal(cursor_number(&cursor, 1), 0);
}

TEST(numbers_do_not_overflow)
{
    uint64_t number;
    assert_true(span_to_number(span_of("18446744073709551615"), UINT64_MAX, &number));
    assert_false(span_to_number(span_of("18446744073709551616"), UINT64_MAX, &number));
    assert_false(span_to_number(span_of("7"), 5, &number));
    assert_false(span_to_number(span_of(""), 5, &number));
}

TEST(escaping)
{
    static const char *const cases[][2] = {
        {"plain \xc3\xbc", "plain \xc3\xbc"},
        {"\x1b[2J\x7f", "\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xc0\xaf\xff", "\\xc0\\xaf\\xff"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"abcdefghijklmnopqrstuvwxyz", "abcdefghijklmnopq..."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char shown[24];
        text_escape(shown, sizeof shown, cases[i][0], strlen(cases[i][0]));
        assert_string_equal(shown, cases[i][1]);
    }
    char quoted[24];
    assert_string_equal(text_shell_quote(quoted, sizeof quoted, "it's $x"), "'it'\\''s $x'");
}

TEST(map_keeps_and_forgets)
{
    static int values[1000];
    struct map map = {0};
    for (int i = 0; i < 1000; i++)
        assert_true(map_add(&map, (struct span){(char *)&i, sizeof i}, &values[i]));
    for (int i = 0; i < 1000; i += 2)
        map_remove(&map, (struct span){(char *)&i, sizeof i});
    for (int i = 0; i < 1000; i++)
        assert_ptr_equal(map_get(&map, (struct span){(char *)&i, sizeof i}),
                         i % 2 ? &values[i] : NULL);
    map_clear(&map, NULL);
}

TEST(paths_nest_by_component)
{
    assert_true(path_is_within("/a/b", "/a"));
    assert_true(path_is_within("/a", "/a"));
    assert_true(path_is_within("/a", "/"));
    assert_false(path_is_within("/ab", "/a"));
}

static const char *const tree_links[][2] = {
    {"folder/up", ".."}, {"near", "folder"}, {"loop", "loop"}, {"dangling", "missing"}};

static int make_tree(void **state)
{
    static char top[PATH_MAX];
    char pattern[] = "/tmp/sandy-paths-XXXXXX";
    *state = top;
    bool made = mkdtemp(pattern) && realpath(pattern, top) && chdir(top) == 0 &&
                mkdir("folder", S_IRWXU) == 0;
    for (size_t i = 0; made && i < COUNT_OF(tree_links); i++)
        made = symlink(tree_links[i][1], tree_links[i][0]) == 0;
    return made ? 0 : -1;
}

static int remove_tree(void **state)
{
    for (size_t i = 0; i < COUNT_OF(tree_links); i++)
        unlink(tree_links[i][0]);
    return rmdir("folder") || chdir("/") || rmdir(*state);
}

/* Paths without a link take a short cut, which must make no difference. */
static void paths_resolve_with_and_without_links(void **state)
{
    static const struct {
        const char *path, *real;
        int problem;
        size_t links;
    } cases[] = {
        {"folder//./", "folder", 0, 0},
        {"folder/../folder", "folder", 0, 0},
        {"folder/missing/more", "folder/missing/more", ENOENT, 0},
        {"missing/../folder", "folder", ENOENT, 0},
        {"near", "folder", 0, 1},
        {"near/up/folder", "folder", 0, 2},
        {"near/missing", "folder/missing", ENOENT, 1},
        {"dangling", "missing", ENOENT, 1},
        {"loop", "loop", ELOOP, 40},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[PATH_MAX];
        char real[PATH_MAX];
        struct strings links = {0};
        assert_true(path_join(path, *state, cases[i].path));
        assert_int_equal(path_resolve(path, real, &links) ? 0 : errno, cases[i].problem);
        assert_string_equal(path_relative_to(real, *state), cases[i].real);
        assert_int_equal(links.count, cases[i].links);
        strings_clear(&links);
    }
}

TEST(base64_needs_no_padding_and_skips_space)
{
    static const struct {
        const char *text, *bytes; /* NULL if the text is invalid */
        bool is_canonical;
    } cases[] = {
        {"", "", true},
        {"YQ==", "a", true},
        {"YWI=", "ab", true},
        {"+/+/", "\xfb\xff\xbf", true},
        {"YQ", "a", false},
        {"YWI", "ab", false},
        {" YW\r\nJj\tZA=x", "abcd", false},
        {"YWJjZ", "abc", false},
        {"YW*j", NULL, false},
        {"YWJj----", NULL, false},
        {"YWJ\xe3", NULL, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer bytes = {0};
        AUTO_BUFFER struct buffer text = {0};
        assert_int_equal(base64_decode(span_of(cases[i].text), &bytes), cases[i].bytes != NULL);
        assert_true(span_equals(buffer_span(&bytes), cases[i].bytes ? cases[i].bytes : ""));
        base64_encode(buffer_span(&bytes), &text);
        assert_int_equal(span_equals(buffer_span(&text), cases[i].text), cases[i].is_canonical);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffer_stops_at_its_limit),
        cmocka_unit_test(empty_buffer_holds_no_memory),
        cmocka_unit_test(cursor_never_reads_past_the_end),
        cmocka_unit_test(numbers_do_not_overflow),
        cmocka_unit_test(escaping),
        cmocka_unit_test(base64_needs_no_padding_and_skips_space),
        cmocka_unit_test(map_keeps_and_forgets),
        cmocka_unit_test(paths_nest_by_component),
        cmocka_unit_test_setup_teardown(paths_resolve_with_and_without_links, make_tree,
                                        remove_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
