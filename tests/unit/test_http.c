#include "unit.h"

#include "proxy/http/rewrite.h"

/* Feeds a request in pieces, and writes its head as a tunnel would. `in` keeps what follows. */
static enum parse_result rewrite(struct span bytes, size_t piece, struct buffer *out,
                                 struct buffer *in)
{
    struct http_message request;
    http_message_init(&request, HTTP_REQUEST);
    enum parse_result result = PARSE_NEED_MORE;
    for (; bytes.length; bytes = span_from(bytes, piece)) {
        buffer_add(in, bytes.data, SMALLER(piece, bytes.length));
        if (result == PARSE_NEED_MORE)
            result = http_read_head(&request, in);
    }
    if (result == PARSE_DONE)
        http_write_request_as_is(&request, out);
    http_message_clear(&request);
    return result;
}

static const char sample[] = "\r\nPOST /a?b HTTP/1.1\r\nHost: a.test\r\nEmpty:\r\nX:  y z \r\n"
                             "Transfer-Encoding: chunked\r\n\r\nrest";

TEST(any_split_gives_the_same_head)
{
    for (size_t piece = 1; piece < sizeof sample; piece++) {
        AUTO_BUFFER struct buffer out = {0};
        AUTO_BUFFER struct buffer in = {0};
        assert_int_equal(rewrite(span_of(sample), piece, &out, &in), PARSE_DONE);
        assert_true(span_equals(buffer_span(&out),
                                "POST /a?b HTTP/1.1\r\nHost: a.test\r\nEmpty: "
                                "\r\nX: y z\r\nTransfer-Encoding: chunked\r\n\r\n"));
        assert_true(span_equals(buffer_span(&in), "rest"));
    }
}

/* Whatever damaged request is accepted, what is written for it reads back as itself. */
TEST(what_is_written_parses_as_what_was_judged)
{
    static const char hostile[] = "\r\n\0 \t:,;0x\xff";
    uint64_t seed = 2;
    size_t accepted = 0;
    for (int round = 0; round < 30000; round++) {
        char damaged[sizeof sample];
        memcpy(damaged, sample, sizeof sample);
        for (unsigned hits = 1 + next_random(&seed, 3); hits; hits--)
            damaged[next_random(&seed, sizeof sample - 1)] =
                hostile[next_random(&seed, sizeof hostile - 1)];
        AUTO_BUFFER struct buffer first = {0};
        AUTO_BUFFER struct buffer second = {0};
        AUTO_BUFFER struct buffer in = {0};
        if (rewrite(BYTES(damaged), 1 + next_random(&seed, 99), &first, &in) != PARSE_DONE)
            continue;
        accepted++;
        buffer_clear(&in);
        assert_int_equal(rewrite(buffer_span(&first), 999, &second, &in), PARSE_DONE);
        assert_int_equal(buffer_length(&in), 0);
        assert_int_equal(buffer_length(&first), buffer_length(&second));
        assert_memory_equal(buffer_span(&first).data, buffer_span(&second).data,
                            buffer_length(&first));
    }
    assert_true(accepted > 1000);
}

TEST(urls)
{
    struct http_url url;
    assert_true(http_split_url(span_of("http://u:p@x@a.test:81?q@b#f"), &url));
    assert_true(span_equals(url.authority, "a.test:81"));
    assert_true(span_equals(url.path, "?q@b"));
    assert_false(http_split_url(span_of("/go?to=http://a.test/"), &url));
    assert_false(http_split_url(span_of("a.test:443"), &url));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same_head),
        cmocka_unit_test(what_is_written_parses_as_what_was_judged),
        cmocka_unit_test(urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
