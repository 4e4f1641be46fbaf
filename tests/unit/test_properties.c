/* Properties of generated inputs. Where a fuzz target states them already, it is the judge. */
#include "fuzz/fuzz.h"
#include "fuzz/h2_frames.h"
#include "fuzz/model.h"

#include "conf/policy.h"
#include "proxy/inspect/mask.h"
#include "proxy/tls/client_hello.h"

#include "unit.h"

#include <inttypes.h>
#include <nghttp2/nghttp2.h>

enum {
    DEFAULT_SEED = 1
};

static uint64_t seed = DEFAULT_SEED;
static uint64_t generator;
static unsigned round_number;

void fuzz_broken(const char *file, int line, const char *condition)
{
    print_error("SANDY_TEST_SEED=%" PRIu64 ", round %u: %s\n", seed, round_number, condition);
    _fail(file, line);
    abort();
}

static void for_rounds(unsigned count, void (*check)(void))
{
    generator = seed;
    for (round_number = 0; round_number < count; round_number++)
        check();
}

static unsigned below(size_t bound)
{
    REQUIRE(bound && bound <= UINT16_MAX);
    return next_random(&generator, (unsigned)bound);
}

#define ONE_OF(array) ((array)[below(COUNT_OF(array))])

static void add_noise(struct buffer *out, size_t length)
{
    while (length--)
        buffer_add_u8(out, below(256));
}

static void sometimes_damage(struct buffer *bytes)
{
    static const char hostile[] = "\r\n \t:,;0\1\xff";
    if (!below(3))
        buffer_bytes(bytes)[below(buffer_length(bytes))] = ONE_OF(hostile);
}

/* The policy */

static void add_random_rules(struct config *config, enum option_id id)
{
    static const char *const hosts[] = {
        "a.test",    "b.a.test",       "*.a.test",        "*.b.a.test",
        "ba.test",   "192.0.2.1",      "192.0.2.0/25",    "192.0.2.128/26",
        "0.0.0.0/0", "[64:ff9b::]/96", "[2001:db8::]/33", "*",
    };
    static const char *const ports[] = {"", "", ":1", ":3", ":1-2", ":2-4", ":3-65535"};
    for (unsigned count = below(6); count; count--) {
        char rule[64];
        text_format(rule, sizeof rule, "%s", ONE_OF(hosts));
        text_append(rule, sizeof rule, "%s", ONE_OF(ports));
        REQUIRE(config_add(config, id, span_of(rule), "test", &(struct error){0}));
    }
}

/* The rule as it was written, if it matches. */
static bool text_matches(const char *text, const struct endpoint *target)
{
    struct rule rule;
    REQUIRE(rule_parse(span_of(text), &rule, &(struct error){0}));
    return model_rule_matches(&rule, target);
}

static bool any_matches(const struct settings *rules, const struct endpoint *target)
{
    for (size_t i = 0; i < rules->count; i++)
        if (text_matches(rules->items[i].value, target))
            return true;
    return false;
}

static void check_ruling(const struct policy *policy, const struct config *config)
{
    /* Each with the host that it leads to, which deny rules cover too and allow rules do not. */
    static const char *const hosts[][2] = {
        {"a.test"},      {"b.a.test"},    {"c.b.a.test"},      {"ba.test"},
        {"test"},        {"192.0.2.1"},   {"192.0.2.127"},     {"192.0.2.128"},
        {"192.0.2.192"}, {"2001:db8::1"}, {"2001:db8:8000::"}, {"64:ff9b::c000:201", "192.0.2.1"},
    };
    const char *const *names = ONE_OF(hosts);
    struct endpoint target = {.port = (uint16_t)(1 + below(5))};
    struct endpoint behind = target;
    REQUIRE(host_parse(span_of(names[0]), &target.host, &(struct error){0}));
    REQUIRE(host_parse(span_of(names[names[1] != NULL]), &behind.host, &(struct error){0}));

    const struct settings *denied = &config->settings[OPTION_DENY];
    enum ruling expected = RULING_NOT_ALLOWED;
    if (any_matches(denied, &target) || any_matches(denied, &behind))
        expected = RULING_DENIED;
    else if (any_matches(&config->settings[OPTION_ALLOW], &target))
        expected = RULING_ALLOWED;
    struct judgement judgement = policy_judge(policy, &target);
    REQUIRE(judgement.ruling == expected);
    REQUIRE(expected == RULING_NOT_ALLOWED || text_matches(judgement.rule->text, &target) ||
            text_matches(judgement.rule->text, &behind));
}

static void check_random_policy(void)
{
    struct config config = {0};
    struct policy policy;
    add_random_rules(&config, OPTION_ALLOW);
    add_random_rules(&config, OPTION_DENY);
    REQUIRE(policy_build(&policy, &config, &(struct error){0}));
    for (int i = 0; i < 12; i++)
        check_ruling(&policy, &config);
    policy_clear(&policy);
    config_clear(&config);
}

TEST(the_policy_agrees_with_a_naive_model)
{
    for_rounds(500, check_random_policy);
}

/* SOCKS5 and ClientHello, which are parsed anew from all that has arrived */

static void check_random_socks(void)
{
    static const uint8_t small[] = {0, 1, 1, 2, 3, 4, 5};
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_add_u8(&bytes, below(3) ? 5 : 1);
    for (unsigned count = below(30); count; count--)
        buffer_add_u8(&bytes, ONE_OF(small));
    fuzz_socks(buffer_span(&bytes));
}

TEST(socks_does_not_depend_on_the_split)
{
    for_rounds(2000, check_random_socks);
}

static void add_vector(struct buffer *out, struct span content)
{
    buffer_add_u16(out, (unsigned)content.length);
    buffer_add_span(out, content);
}

static void add_hello(struct buffer *out, const char *name)
{
    AUTO_BUFFER struct buffer extensions = {0};
    unsigned length = below(20);
    buffer_add_u16(&extensions, 21); /* padding */
    buffer_add_u16(&extensions, length);
    add_noise(&extensions, length);
    buffer_add_u16(&extensions, 0); /* server_name */
    buffer_add_u16(&extensions, (unsigned)strlen(name) + 5);
    buffer_add_u16(&extensions, (unsigned)strlen(name) + 3);
    buffer_add_u8(&extensions, 0);
    add_vector(&extensions, span_of(name));

    AUTO_BUFFER struct buffer body = {0};
    buffer_add_text(&body, "\3\3");
    add_noise(&body, 32);
    buffer_add_span(&body, BYTES("\0\0\2\x13\1\1\0"));
    add_vector(&body, buffer_span(&extensions));
    buffer_add_span(out, BYTES("\1\0"));
    add_vector(out, buffer_span(&body));
}

static void check_random_hello(void)
{
    static const char *const names[] = {"a", "a.test", "some.longer.name.test"};
    const char *name = ONE_OF(names);
    AUTO_BUFFER struct buffer message = {0};
    AUTO_BUFFER struct buffer wire = {0};
    add_hello(&message, name);
    for (struct span rest = buffer_span(&message); rest.length;) {
        buffer_add_text(&wire, "\x16\3\1");
        add_vector(&wire, take_piece(&rest, 1 + below(60)));
    }
    struct client_hello hello;
    for (struct span start = {buffer_span(&wire).data, 0}; start.length < buffer_length(&wire);
         start.length++)
        REQUIRE(client_hello_parse(start, &hello) == PARSE_NEED_MORE);
    REQUIRE(client_hello_parse(buffer_span(&wire), &hello) == PARSE_DONE);
    REQUIRE(span_equals((struct span){hello.server_name, hello.server_name_length}, name));
    sometimes_damage(&wire);
    fuzz_client_hello(buffer_span(&wire));
}

TEST(a_client_hello_does_not_depend_on_the_split)
{
    for_rounds(150, check_random_hello);
}

/* HTTP/1 */

static void add_body(struct buffer *out)
{
    static const char *const pieces[] = {"a", "0\r\n\r\n", "GET http://b.test/ HTTP/1.1\r\n\r\n"};
    static const char *const trailers[] = {"", "Sum: 1\r\n", "Host: b.test\r\n"};
    if (below(2)) {
        const char *body = ONE_OF(pieces);
        buffer_format(out, "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
        return;
    }
    buffer_add_text(out, "Transfer-Encoding: chunked\r\n\r\n");
    for (unsigned count = below(3); count; count--) {
        const char *chunk = ONE_OF(pieces);
        buffer_format(out, "%zX%s\r\n%s\r\n", strlen(chunk), below(3) ? "" : ";x=y", chunk);
    }
    buffer_format(out, "0\r\n%s\r\n", ONE_OF(trailers));
}

static void add_requests(struct buffer *out)
{
    static const char *const lines[] = {"GET http://a.test", "POST http://u@A.test:81/b?c#d",
                                        "\r\nPUT http://[::1]/\xc3\xbc"};
    static const char *const fields[] = {
        "Host: b.test",
        "Empty:",
        "X: \t y z ",
        "Upgrade: h2c",
        "Connection: upgrade, X",
        "Connection: Content-Length, Transfer-Encoding",
    };
    for (unsigned requests = 1 + below(3); requests; requests--) {
        buffer_format(out, "%s HTTP/1.1\r\n", ONE_OF(lines));
        for (unsigned count = below(4); count; count--)
            buffer_format(out, "%s\r\n", ONE_OF(fields));
        if (below(3))
            add_body(out);
        else
            buffer_add_text(out, "\r\n");
    }
    buffer_add_text(out, "GET http://last.test/ HTTP/1.1\r\n\r\n");
}

static void check_random_requests(void)
{
    AUTO_BUFFER struct buffer stream = {0};
    AUTO_BUFFER struct buffer read = {0};
    add_requests(&stream);
    relay_http(buffer_span(&stream), 1 + below(200), &read);
    REQUIRE(memmem(buffer_span(&read).data, buffer_length(&read), "Host: last.test", 15));
    sometimes_damage(&stream);
    fuzz_http(buffer_span(&stream));
}

TEST(the_next_hop_reads_the_judged_requests_however_they_are_split)
{
    for_rounds(400, check_random_requests);
}

static void check_random_responses(void)
{
    static const char *const lines[] = {"HTTP/1.1 200 OK", "HTTP/1.0 200", "HTTP/1.1  204 \r"};
    static const char *const fields[] = {
        "Content-Length: 0",          "Content-Length : 0, 0",
        " Content-Length: 1",         "X: a\rContent-Length: 1",
        "Transfer-Encoding: gzip",    "Transfer-Encoding: identity",
        "Connection: Content-Length", "no colon",
    };
    AUTO_BUFFER struct buffer stream = {0};
    for (unsigned responses = 1 + below(3); responses; responses--) {
        buffer_format(&stream, "%s\r\n", ONE_OF(lines));
        for (unsigned count = below(4); count; count--)
            buffer_format(&stream, "%s%s", ONE_OF(fields), below(4) ? "\r\n" : "\n");
        add_body(&stream);
    }
    sometimes_damage(&stream);
    fuzz_http(buffer_span(&stream));
}

TEST(the_client_reads_lenient_responses_in_only_one_way)
{
    for_rounds(400, check_random_responses);
}

/* HTTP/2 */

static void add_frame(struct buffer *out, unsigned type, unsigned flags, struct span payload)
{
    h2_frame_write((struct h2_frame){type, flags, 1, payload}, out);
}

static void add_headers(struct buffer *out, nghttp2_hd_deflater *deflater, const char *host)
{
    const char *name = below(2) ? ":authority" : "host";
    nghttp2_nv field = {(uint8_t *)name, (uint8_t *)host, strlen(name), strlen(host), 0};
    uint8_t block[128];
    ssize_t length = nghttp2_hd_deflate_hd(deflater, block, sizeof block, &field, 1);
    REQUIRE(length > 0);
    struct span rest = {(const char *)block, (size_t)length};
    for (unsigned type = NGHTTP2_HEADERS; rest.length; type = NGHTTP2_CONTINUATION) {
        struct span piece = take_piece(&rest, below(12));
        add_frame(out, type, rest.length ? 0 : NGHTTP2_FLAG_END_HEADERS, piece);
    }
}

static bool note_host(void *hosts, struct span authority)
{
    buffer_add_span(hosts, authority);
    return true;
}

static size_t watch_in_pieces(const struct buffer *wire, size_t piece, struct buffer *hosts)
{
    return h2_watch_in_pieces(buffer_span(wire), piece, note_host, hosts);
}

static void check_random_frames(void)
{
    static const char *const names[] = {"a.test", "b.test:81", "some.longer.name.test"};
    AUTO_BUFFER struct buffer wire = {0};
    AUTO_BUFFER struct buffer named = {0};
    nghttp2_hd_deflater *deflater;
    REQUIRE(nghttp2_hd_deflate_new(&deflater, 4096) == 0);
    for (unsigned count = 1 + below(5); count; count--) {
        const char *host = ONE_OF(names);
        buffer_add_text(&named, host);
        add_headers(&wire, deflater, host);
        if (below(2))
            add_frame(&wire, NGHTTP2_DATA, 0, BYTES("\0\0\0\1\4\0\0\0\1")); /* like a frame */
    }
    nghttp2_hd_deflate_del(deflater);
    AUTO_BUFFER struct buffer seen = {0};
    REQUIRE(watch_in_pieces(&wire, 1 + below(16), &seen) == buffer_length(&wire));
    REQUIRE(same_content(&seen, &named));

    sometimes_damage(&wire);
    AUTO_BUFFER struct buffer at_once = {0};
    AUTO_BUFFER struct buffer in_pieces = {0};
    size_t passed = watch_in_pieces(&wire, UINT16_MAX, &at_once);
    REQUIRE(watch_in_pieces(&wire, 1 + below(16), &in_pieces) == passed);
    REQUIRE(same_content(&at_once, &in_pieces));
}

TEST(http2_hosts_do_not_depend_on_the_split)
{
    for_rounds(1000, check_random_frames);
}

/* Masking */

static void check_random_answer(void)
{
    /* The last three are part of the first, as a password is of the login that holds it. */
    static char texts[][2][32] = {
        {"ghp_RealValue0123AndMore", "ghp_aaaaaaaaaaaaaaaaaaaa"},
        {"two words, quoted", "bbbbbbbbbbbbbbbbb"},
        {"ghp_RealValue0", "ghp_cccccccccc"},
        {"Value0123", "ddddddddd"},
        {"p_Real", "eeeeee"},
    };
    static const char *const others[] = {" ", "\n", "g", "ghp_", "ghp_Real", "two ", "123", "x"};
    struct replacement items[COUNT_OF(texts)];
    struct replacements replacements = {items, 0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (below(3))
            items[replacements.count++] = (struct replacement){
                texts[i][0], texts[i][1], strlen(texts[i][0]),
                text_starts_with(texts[i][0], "ghp_") ? 4 : 0, !strchr(texts[i][0], ' ')};

    AUTO_BUFFER struct buffer answer = {0};
    for (unsigned count = 1 + below(8); count; count--)
        buffer_add_text(&answer, below(2) ? ONE_OF(texts)[0] : ONE_OF(others));
    AUTO_BUFFER struct buffer masked = {0};
    struct mask mask = {.replacements = &replacements};
    for (struct span rest = buffer_span(&answer); rest.length;)
        mask_pass(&mask, take_piece(&rest, below(20)), &masked);
    mask_finish(&mask, &masked);
    mask_clear(&mask);
    replacements_apply(&replacements, buffer_bytes(&answer), buffer_length(&answer));
    REQUIRE(same_content(&masked, &answer));
}

TEST(masking_does_not_depend_on_the_split)
{
    for_rounds(3000, check_random_answer);
}

int main(void)
{
    const char *chosen = getenv("SANDY_TEST_SEED");
    if (chosen && !span_to_number(span_of(chosen), UINT64_MAX, &seed)) {
        print_error("SANDY_TEST_SEED is not a number\n");
        return EXIT_FAILURE;
    }
    print_message("SANDY_TEST_SEED=%" PRIu64 "\n", seed); /* also for a sanitizer's failures */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_policy_agrees_with_a_naive_model),
        cmocka_unit_test(socks_does_not_depend_on_the_split),
        cmocka_unit_test(a_client_hello_does_not_depend_on_the_split),
        cmocka_unit_test(the_next_hop_reads_the_judged_requests_however_they_are_split),
        cmocka_unit_test(the_client_reads_lenient_responses_in_only_one_way),
        cmocka_unit_test(http2_hosts_do_not_depend_on_the_split),
        cmocka_unit_test(masking_does_not_depend_on_the_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
