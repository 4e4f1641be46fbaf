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
    struct names names = {0};
    char name[32];
    for (int i = 0; i < MOST_NAMES; i++) {
        text_format(name, sizeof name, "n%d.test", i);
        assert_true(names_address_of(&names, name, &given[i]));
    }
    struct ip again;
    assert_false(names_address_of(&names, "one-more.test", &again));
    for (int i = 0; i < MOST_NAMES; i++) {
        text_format(name, sizeof name, "n%d.test", i);
        assert_true(names_address_of(&names, name, &again) && ip_equals(&again, &given[i]));
        assert_true(ip_is_in(&again, &(struct ip_network){{4, {198, 18}}, 15}));
        struct host host = names_host_at(&names, &again);
        assert_string_equal(host.name, name);
    }
    struct host other = names_host_at(&names, &(struct ip){4, {192, 0, 0, 1}});
    assert_string_equal(other.name, "192.0.0.1");
    names_clear(&names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(query_cut_everywhere),
        cmocka_unit_test(names_that_point_or_never_end),
        cmocka_unit_test(table_is_bounded_and_addresses_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
