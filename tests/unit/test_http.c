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

/* Reads a response in pieces, and writes all of it as a tunnel would. Returns whether it stays. */
static bool clean(struct span bytes, size_t piece, llhttp_method_t method, struct buffer *out)
{
    struct http_message response;
    AUTO_BUFFER struct buffer in = {0};
    http_message_init(&response, HTTP_RESPONSE);
    response.request_method = method;
    enum parse_result result = PARSE_NEED_MORE;
    for (; bytes.length && result == PARSE_NEED_MORE; bytes = span_from(bytes, piece)) {
        buffer_add(&in, bytes.data, SMALLER(piece, bytes.length));
        if (!response.head_ended && (result = http_read_head(&response, &in)) == PARSE_DONE)
            http_write_response_as_is(&response, out);
        if (result != PARSE_INVALID && response.framing == HTTP_BODY_CHUNKED)
            result = http_copy_chunks(&response, &in, out);
    }
    if (result != PARSE_DONE)
        buffer_clear(out);
    http_message_clear(&response);
    return result == PARSE_DONE && response.keep_alive;
}

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"

TEST(responses_come_out_clean_or_not_at_all)
{
    static const struct {
        const char *sent, *passed;
        bool stays;
        llhttp_method_t method;
    } cases[] = {
        {"\r\nhttp/1.2  200\n\n", "HTTP/1.1 200 \r\n\r\n", .stays = true},
        {"HTTP/2 200 OK\r\nA\t: b \r\n\r\n", OK "A: b\r\n\r\n", .stays = true},
        {OK " lost\r\nA: b\r\n c\r\nno colon\r\n d\r\n: e\r\n\r\n", OK "A: b c\r\n\r\n",
         .stays = false},
        {OK "A: b\rContent-Length: 1\r\n\r\n", OK "A: b Content-Length: 1\r\n\r\n", .stays = false},
        {OK "Content-Length : 1\r\n\r\n", OK "Content-Length: 1\r\n\r\n", .stays = false},
        {OK "Content-Length: +1, 1\r\n\r\n", OK "Content-Length: 1\r\n\r\n", .stays = false},
        {OK "Content-Length: 1, 2\r\n\r\n", "", .stays = false},
        {OK "Content-Length:\r\n\r\n", "", .stays = false},
        {OK "Content-Length: x\r\n\r\n", OK "\r\n", false, HTTP_HEAD},
        {OK "Content-Length: x\r\n" CHUNKED, OK "\r\n", true, HTTP_CONNECT},
        {"HTTP/1.1 100 Go\r\n" CHUNKED, "HTTP/1.1 100 Go\r\n\r\n", .stays = true},
        {"HTTP/1.1 204 \r\nContent-Length: 1\r\n\r\n", "HTTP/1.1 204 \r\nContent-Length: 1\r\n\r\n",
         .stays = false},
        {OK "Content-Length: 1\r\nTransfer-Encoding: gzip\r\n\r\n",
         OK "Transfer-Encoding: gzip\r\n\r\n", .stays = false},
        {OK "Transfer-Encoding: gzip\r\n" CHUNKED "0\r\n\r\n",
         OK "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", .stays = false},
        {OK "Transfer-Encoding: chunked, gzip\r\n\r\n0\r\n\r\n", "", .stays = false},
        {"HTTP/1.0 200 OK\r\nContent-Length: x\r\n" CHUNKED "0\r\n\r\n", OK CHUNKED "0\r\n\r\n",
         .stays = false},
        {OK CHUNKED " 01 x\r\na \r\n0;\r\nA : b\r\nContent-Length: 1\r\n\r\n",
         OK CHUNKED "1\r\na\r\n0\r\nA: b\r\n\r\n", .stays = true},
        {OK CHUNKED "1\r\nab\r\n0\r\n\r\n", "", .stays = false},
        {OK CHUNKED "0x1\r\na\r\n0\r\n\r\n", "", .stays = false},
        {OK CHUNKED "10000000000000001\r\na\r\n0\r\n\r\n", "", .stays = false},
        {"HTTP/1.1 20 OK\r\n\r\n", "", .stays = false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t piece = 1; piece <= strlen(cases[i].sent); piece++) {
            AUTO_BUFFER struct buffer out = {0};
            bool stays = clean(span_of(cases[i].sent), piece, cases[i].method, &out);
            buffer_add_u8(&out, '\0');
            assert_string_equal(buffer_span(&out).data, cases[i].passed);
            assert_int_equal(stays, cases[i].stays);
        }
    }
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
        cmocka_unit_test(responses_come_out_clean_or_not_at_all),
        cmocka_unit_test(urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
