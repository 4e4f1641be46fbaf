#include "unit.h"

#include "audit/event.h"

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
    event_format(&event, "id", &(struct timespec){86400, 5000000}, &line);
    buffer_add_u8(&line, 0);
    assert_string_equal(buffer_span(&line).data,
                        "{\"v\":1,\"ts\":\"1970-01-02T00:00:00.005Z\",\"run\":\"id\","
                        "\"kind\":\"file\",\"verdict\":\"deny\","
                        "\"path\":\"a\\\"\\\\\\u000a\\u007f\\u00fc\\ud83d\\ude00\\\\xff\","
                        "\"bytes_up\":0}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_record_is_one_line_of_ascii)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
