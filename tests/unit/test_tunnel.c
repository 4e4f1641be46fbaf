#include "unit.h"

#include "proxy/door/socks_message.h"
#include "proxy/tls/client_hello.h"
#include "proxy/tunnel/h2_hosts.h"
#include "proxy/tunnel/protocol.h"

#define SERVER_NAME            \
    "\0\0\0\x0b\0\x09\0\0\x06" \
    "a.test"

static void write_hello(struct buffer *out, struct span extensions)
{
    static const char fixed[34 + 1 + 2 + 1] = {3, 3};
    unsigned length = (unsigned)(sizeof fixed + 2 + extensions.length);
    buffer_add_span(out, BYTES("\x16\3\1"));
    buffer_add_u16(out, 4 + length);
    buffer_add_span(out, BYTES("\1\0"));
    buffer_add_u16(out, length);
    buffer_add(out, fixed, sizeof fixed);
    buffer_add_u16(out, (unsigned)extensions.length);
    buffer_add_span(out, extensions);
}

TEST(hello_cut_and_flipped_everywhere)
{
    AUTO_BUFFER struct buffer bytes = {0};
    write_hello(&bytes, BYTES("\0\x17\0\0" SERVER_NAME));
    struct span whole = buffer_span(&bytes);
    struct client_hello hello;
    for (size_t cut = 0; cut < whole.length; cut++)
        assert_int_equal(client_hello_parse((struct span){whole.data, cut}, &hello),
                         PARSE_NEED_MORE);
    assert_int_equal(client_hello_parse(whole, &hello), PARSE_DONE);
    assert_true(span_equals((struct span){hello.server_name, hello.server_name_length}, "a.test"));

    uint8_t *writable = (uint8_t *)bytes.memory;
    for (size_t bit = 0; bit < 8 * whole.length; bit++) {
        writable[bit / 8] ^= (uint8_t)(1U << bit % 8);
        if (client_hello_parse(whole, &hello) == PARSE_DONE && hello.has_server_name)
            assert_int_equal(hello.server_name_length, strlen("a.test"));
        writable[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
}

TEST(two_server_names_are_refused)
{
    AUTO_BUFFER struct buffer bytes = {0};
    write_hello(&bytes, BYTES(SERVER_NAME SERVER_NAME));
    assert_int_equal(client_hello_parse(buffer_span(&bytes), &(struct client_hello){0}),
                     PARSE_INVALID);
}

TEST(the_protocol_does_not_depend_on_the_split)
{
    static const struct {
        const char *bytes;
        enum tunnel_protocol kind;
    } cases[] = {
        {"GET / HTTP/1.1", PROTOCOL_HTTP1},     {"\r\nodd\t/ hTTp/1", PROTOCOL_HTTP1},
        {"GET https://a", PROTOCOL_HTTP1},      {"PRI * HTTP/2.0", PROTOCOL_HTTP2},
        {"GET /HTTP/1.1\n", PROTOCOL_OTHER},    {"EHLO a.test\r\n", PROTOCOL_OTHER},
        {"{\"a\": HTTP/", PROTOCOL_OTHER},      {"GET key", PROTOCOL_UNCLEAR},
        {"set http/key 0\r\n", PROTOCOL_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct protocol_detector detector = {0};
        enum tunnel_protocol kind = PROTOCOL_UNCLEAR;
        for (const char *at = cases[i].bytes; *at && kind == PROTOCOL_UNCLEAR; at++)
            kind = protocol_detect(&detector, (struct span){at, 1});
        assert_int_equal(kind, cases[i].kind);
        assert_int_equal(protocol_detect(&(struct protocol_detector){0}, span_of(cases[i].bytes)),
                         kind);
    }
    assert_int_equal(protocol_detect(&(struct protocol_detector){0}, BYTES("\x16\2\0\1\0\1")),
                     PROTOCOL_TLS);
}

static bool is_not_b(void *context, struct span authority)
{
    ++*(int *)context;
    return !span_equals(authority, "b");
}

TEST(http2_hosts_in_continuations_and_the_table)
{
    struct h2_hosts *reader = h2_hosts_new();
    int visits = 0;
    size_t passable = 0;
    struct span split = BYTES("\0\0\2\1\0\0\0\0\1\x41\1\0\0\1\x09\4\0\0\0\1a");
    for (size_t cut = 0; cut < split.length; cut++)
        assert_int_equal(h2_hosts_read_frame(reader, (struct span){split.data, cut}, is_not_b,
                                             &visits, &passable),
                         PARSE_NEED_MORE);
    assert_int_equal(h2_hosts_read_frame(reader, split, is_not_b, &visits, &passable), PARSE_DONE);
    assert_int_equal(passable, split.length);
    struct span indexed = BYTES("\0\0\1\1\4\0\0\0\3\xbe");
    assert_int_equal(h2_hosts_read_frame(reader, indexed, is_not_b, &visits, &passable),
                     PARSE_DONE);
    assert_int_equal(visits, 2);
    struct span denied = BYTES("\0\0\3\1\4\0\0\0\5\x41\1b");
    assert_int_equal(h2_hosts_read_frame(reader, denied, is_not_b, &visits, &passable),
                     PARSE_INVALID);
    h2_hosts_free(reader);
}

TEST(socks_request_cut_everywhere)
{
    struct span whole = BYTES("\5\1\0\3\x06z.test\1\xbb");
    struct socks_message request;
    for (size_t cut = 0; cut <= whole.length; cut++)
        assert_int_equal(socks_parse_message(&(struct cursor){.rest = {whole.data, cut}}, &request),
                         cut < whole.length ? PARSE_NEED_MORE : PARSE_DONE);
    assert_true(span_equals(request.address, "z.test"));
    assert_int_equal(request.port, 443);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hello_cut_and_flipped_everywhere),
        cmocka_unit_test(two_server_names_are_refused),
        cmocka_unit_test(the_protocol_does_not_depend_on_the_split),
        cmocka_unit_test(http2_hosts_in_continuations_and_the_table),
        cmocka_unit_test(socks_request_cut_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
