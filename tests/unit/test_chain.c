#include "unit.h"

#include "conf/parent_chain.h"

TEST(urls_as_people_write_them)
{
    static const struct {
        const char *url;
        enum parent_protocol protocol;
        const char *endpoint, *user, *password;
    } cases[] = {
        {"proxy.test:8080", PARENT_HTTP, "proxy.test:8080", "", ""},
        {" HTTP://Proxy.test/ ", PARENT_HTTP, "proxy.test:80", "", ""},
        {"https://me:a%40b%3Ac%21@[::1]/", PARENT_HTTPS, "[::1]:443", "me", "a@b:c!"},
        {"me:a@b:c!/%z@proxy.test:1", PARENT_HTTP, "proxy.test:1", "me", "a@b:c!/%z"},
        {"\"socks://127.0.0.1:1081/\"", PARENT_SOCKS5, "127.0.0.1:1081", "", ""},
        {"socks5h://CORP%5Cme@proxy.test", PARENT_SOCKS5, "proxy.test:1080", "CORP\\me", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parent parent;
        char shown[ENDPOINT_TEXT_SIZE];
        assert_true(parent_parse(span_of(cases[i].url), &parent, &(struct error){0}));
        assert_int_equal(parent.protocol, cases[i].protocol);
        assert_string_equal(endpoint_format(&parent.endpoint, shown), cases[i].endpoint);
        assert_string_equal(parent.user, cases[i].user);
        assert_string_equal(parent.password, cases[i].password);
    }
}

TEST(bad_urls_are_refused_without_the_password)
{
    static const char *const urls[] = {"ftp://me:secret@a.test",
                                       "http://me:secret",
                                       "me:secret@",
                                       "http://me:secret@a.test/proxy.pac",
                                       "me:secret%00@a.test",
                                       ""};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        struct error err;
        assert_false(parent_parse(span_of(urls[i]), &(struct parent){0}, &err));
        assert_null(strstr(err.text, "secret"));
    }
}

static bool goes_direct(const char *no_proxy, const char *target)
{
    struct config config = {0};
    struct parent_chain chain;
    struct endpoint endpoint;
    struct error err;
    assert_int_equal(setenv("no_proxy", no_proxy, 1), 0);
    assert_true(config_add(&config, OPTION_UPSTREAM_PROXY, span_of("proxy.test"), "test", &err));
    assert_true(parent_chain_build(&chain, &config, &err));
    assert_true(endpoint_parse(span_of(target), 443, &endpoint, &err));
    bool direct = !parent_chain_choose(&chain, &endpoint, false);
    parent_chain_clear(&chain);
    config_clear(&config);
    return direct;
}

TEST(no_proxy_lists)
{
    static const char list[] = " .corp, a.test:81 ,*.b.test;10.9.9.9/8, ::1,,fd00::/8";
    static const char *const direct[] = {"x.corp",   "a.test:81", "x.a.test:81", "b.test",
                                         "10.1.2.3", "[fd00::1]", "localhost",   "127.0.0.2"};
    static const char *const chained[] = {"xcorp", "a.test", "xb.test", "11.0.0.1"};
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        assert_true(goes_direct(list, direct[i]));
    for (size_t i = 0; i < COUNT_OF(chained); i++)
        assert_false(goes_direct(list, chained[i]));
    assert_true(goes_direct("*", "a.test"));
}

TEST(no_proxy_lists_of_other_systems)
{
    static const char list[] = "\"10.*;172.16.*.*,192.168.1.*:81|169.254/16,<local>;<-loopback>,"
                               "*Corp.test,wiki*,*.lab.*:81\"";
    static const char *const direct[] = {"10.1.2.3",    "172.16.0.1",   "192.168.1.9:81",
                                         "169.254.1.1", "intranet",     "mycorp.test",
                                         "wiki.a.test", "a.lab.test:81"};
    static const char *const chained[] = {"10.a.test", "172.17.0.1",  "192.168.1.9", "169.253.1.1",
                                          "[fd00::1]", "corp.test.a", "a.lab.test"};
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        assert_true(goes_direct(list, direct[i]));
    for (size_t i = 0; i < COUNT_OF(chained); i++)
        assert_false(goes_direct(list, chained[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_as_people_write_them),
        cmocka_unit_test(bad_urls_are_refused_without_the_password),
        cmocka_unit_test(no_proxy_lists),
        cmocka_unit_test(no_proxy_lists_of_other_systems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
