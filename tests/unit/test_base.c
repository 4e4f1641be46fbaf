#include "unit.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/path.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffer_stops_at_its_limit),
        cmocka_unit_test(empty_buffer_holds_no_memory),
        cmocka_unit_test(cursor_never_reads_past_the_end),
        cmocka_unit_test(numbers_do_not_overflow),
        cmocka_unit_test(escaping),
        cmocka_unit_test(map_keeps_and_forgets),
        cmocka_unit_test(paths_nest_by_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
