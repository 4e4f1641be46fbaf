#include "unit.h"

#include "proxy/dns/message.h"
#include "proxy/dns/names.h"

#define HEADER "\0\7\1\0\0\1\0\0\0\0\0\0"

TEST(query_cut_everywhere)
{
    struct span whole = BYTES(HEADER "\3x.y\4test\0\0\1\0\1");
    struct dns_query query;
    for (size_t cut = 0; cut < whole.length; cut++)
        assert_int_equal(dns_parse_query((struct span){whole.data, cut}, &query),
                         cut < 12 ? DNS_IGNORE : DNS_FORMAT_ERROR);
    assert_int_equal(dns_parse_query(whole, &query), DNS_NO_ERROR);
    assert_string_equal(query.name, "x\\y.test");
}

TEST(names_that_point_or_never_end)
{
    struct dns_query query;
    assert_int_equal(dns_parse_query(BYTES(HEADER "\xc0\x0c\0\1\0\1"), &query), DNS_FORMAT_ERROR);
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_add_span(&bytes, BYTES(HEADER));
    for (int i = 0; i < 200; i++)
        buffer_add_text(&bytes, "\1x");
    buffer_add_span(&bytes, BYTES("\0\0\1\0\1"));
    assert_int_equal(dns_parse_query(buffer_span(&bytes), &query), DNS_FORMAT_ERROR);
}

TEST(table_is_bounded_and_addresses_keep_their_meaning)
{
    static struct ip given[MOST_NAMES];
    static const struct policy no_rules;
    struct names names = {0};
    char name[32];
    for (int i = 0; i < MOST_NAMES; i++) {
        text_format(name, sizeof name, "n%d.test", i);
        assert_true(names_address_of(&names, &no_rules, name, &given[i]));
    }
    struct ip again;
    assert_false(names_address_of(&names, &no_rules, "one-more.test", &again));
    for (int i = 0; i < MOST_NAMES; i++) {
        text_format(name, sizeof name, "n%d.test", i);
        assert_true(names_address_of(&names, &no_rules, name, &again) &&
                    ip_equals(&again, &given[i]));
        assert_true(ip_is_in(&again, &(struct ip_network){{4, {29, 164}}, 15}));
        struct host host = names_host_at(&names, &again);
        assert_string_equal(host.name, name);
    }
    struct host other = names_host_at(&names, &(struct ip){4, {192, 0, 0, 1}});
    assert_string_equal(other.name, "192.0.0.1");
    names_clear(&names);
}

TEST(an_address_that_a_rule_names_is_not_given_to_a_name)
{
    static const struct {
        enum option_id option;
        const char *rules, *given;
    } cases[] = {
        {OPTION_ALLOW, "29.164.0.1:22", "29.164.0.2"},
        {OPTION_ALLOW, "0.0.0.0/0,*", "29.164.0.1"},
        {OPTION_ALLOW, "0.0.0.0/0,29.164.0.0/24", "29.164.1.1"},
        {OPTION_ALLOW_REQUEST, "GET 29.164.0.1/a", "29.164.0.2"},
        {OPTION_DENY, "29.0.0.0/8", "215.164.0.1"},
        {OPTION_DENY, "29.0.0.0/8,215.0.0.0/8", "198.18.0.1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config config = {0};
        struct policy policy;
        struct names names = {0};
        struct error err;
        struct ip address;
        char shown[IP_TEXT_SIZE];
        assert_true(config_add(&config, cases[i].option, span_of(cases[i].rules), "test", &err));
        assert_true(policy_build(&policy, &config, &err));
        assert_true(names_address_of(&names, &policy, "a.test", &address));
        assert_string_equal(ip_format(&address, shown), cases[i].given);
        assert_true(names_check_policy(&names, &policy, &err));
        names_clear(&names);
        policy_clear(&policy);
        config_clear(&config);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(query_cut_everywhere),
        cmocka_unit_test(names_that_point_or_never_end),
        cmocka_unit_test(table_is_bounded_and_addresses_keep_their_meaning),
        cmocka_unit_test(an_address_that_a_rule_names_is_not_given_to_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
