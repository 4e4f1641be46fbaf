#include "unit.h"

#include "audit/record.h"

TEST(a_record_is_one_line_of_ascii)
{
    struct event event = {
        .kind = EVENT_FILE,
        .verdict = VERDICT_DENY,
        .path = "a\"\\\n\x7f\xc3\xbc\xf0\x9f\x98\x80\xff",
        .host = "",
        .bytes_up = SOME_NUMBER(0),
    };
    AUTO_BUFFER struct buffer line = {0};
    event_format_start("id", &(struct timespec){86400, 5000000}, &line);
    event_format_fields(&event, &line);
    buffer_add_u8(&line, 0);
    assert_string_equal(buffer_span(&line).data,
                        "{\"v\":1,\"ts\":\"1970-01-02T00:00:00.005Z\",\"run\":\"id\","
                        "\"kind\":\"file\",\"verdict\":\"deny\","
                        "\"path\":\"a\\\"\\\\\\u000a\\u007f\\u00fc\\ud83d\\ude00\\\\xff\","
                        "\"bytes_up\":0");
}

TEST(plain_text_ends_at_the_first_other_byte)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t at = 0; at < 19; at++) {
            char text[19];
            memset(text, at % 2 ? '~' : ' ', sizeof text);
            text[at] = (char)byte;
            bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            assert_int_equal(json_plain_length((struct span){text, sizeof text}),
                             is_plain ? sizeof text : at);
        }
    }
}

TEST(times)
{
    static const struct {
        const char *text;
        int64_t ms;
    } valid[] = {
        {"1970-01-01", 0},
        {"2000-02-29T12:00", 951825600000},
        {"2026-12-25T16:29:17.865123Z", 1798216157865},
        {"2026-12-25 18:29:17+02:00", 1798216157000},
    };
    static const char *const invalid[] = {"",
                                          "2026",
                                          "2026-13-01",
                                          "2026-01-00",
                                          "2026-01-01T",
                                          "2026-01-01T24:00",
                                          "2026-01-01T00:00Zx"};
    int64_t ms;
    for (size_t i = 0; i < COUNT_OF(valid); i++) {
        assert_true(time_parse(span_of(valid[i].text), &ms));
        assert_int_equal(ms, valid[i].ms);
    }
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(time_parse(span_of(invalid[i]), &ms));
}

TEST(a_record_reads_back_and_no_part_of_it_does)
{
    struct span line = span_of(
        "{\"v\":1, \"ts\":\"1970-01-02T00:00:00Z\",\"x\":{\"host\":[-1.5e3,{}]},\"kind\":\"net\","
        "\"host\":\"a\\\"\\n\\u00fc\\ud83d\\ude00\\u202e\",\"port\":7}");
    struct record record;
    char host[64];
    assert_true(record_parse(line, &record));
    assert_string_equal(record_text(&record, FIELD_HOST, host, sizeof host),
                        "a\"\\x0a\xc3\xbc\xf0\x9f\x98\x80\\xe2\\x80\\xae");
    assert_int_equal(record_number(&record, FIELD_PORT), 7);
    while (line.length--)
        assert_false(record_parse(line, &record));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_is_one_line_of_ascii),
        cmocka_unit_test(plain_text_ends_at_the_first_other_byte),
        cmocka_unit_test(times),
        cmocka_unit_test(a_record_reads_back_and_no_part_of_it_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
