#include "unit.h"

#include "conf/project.h"
#include "conf/ruleset.h"

TEST(hosts_have_one_form)
{
    static const char *const cases[][2] = {
        {"Example.TEST.", "example.test"},
        {"_srv.a-b.test", "_srv.a-b.test"},
        {"B\xc3\x9c"
         "cher.test",
         "xn--bcher-kva.test"},
        {"a\xe3\x80\x82test", "a.test"},
        {"\xef\xbc\x91\xef\xbc\x92\xef\xbc\x97.1", "127.0.0.1"}, /* full-width digits */
        {"2130706433", "127.0.0.1"},
        {"0177.0x0.0.01", "127.0.0.1"},
        {"[::FFFF:7f00:1]", "127.0.0.1"},
        {"2001:DB8:0::7", "2001:db8::7"},
        {"", NULL},
        {".", NULL},
        {"a..test", NULL},
        {"a.test..", NULL},
        {"[a.test]", NULL},
        {"[192.0.2.1]", NULL},
        {"a b", NULL},
        {"a.test.1", NULL},
        {"256.0.0.1", NULL},
        {"08.0.0.1", NULL},
        {"fe80::1%lo", NULL},
        {"\xff.test", NULL},
        {"a%2etest", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct host host;
        struct error err;
        if (host_parse(span_of(cases[i][0]), &host, &err) != (cases[i][1] != NULL))
            fail_msg("%s", cases[i][0]);
        if (cases[i][1])
            assert_string_equal(host.name, cases[i][1]);
    }
}

TEST(bad_rules_say_why)
{
    static const char *const cases[][2] = {
        {"*.com", "top-level"},
        {"*.com.", "top-level"},
        {"a.*.test", "top-level"},
        {"*a.test", "top-level"},
        {"a.b.*", "top-level"},
        {".test", "top-level"},
        {"..a.test", "empty label"},
        {"**.a.test", "one star"},
        {"192.168.*.*", "block"},
        {"\xc3\xbc*.a.test", "xn--"},
        {"*.192.0.2.1", "block"},
        {"a.test:", "port"},
        {"a.test:65536", "port"},
        {"a.test:9-8", "backwards"},
        {"https://a.test/x", "--allow-request"},
        {"a.test/x", "--allow-request"},
        {"010.0.0.1", "8.0.0.1"},
        {"443", "four decimal"},
        {"192.0.2.0/33", "0 to 32"},
        {"192.0.2.7/24", "192.0.2.0"},
        {"[::1", "IPv6"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rule rule;
        struct error err;
        if (rule_parse(span_of(cases[i][0]), &rule, &err) || !strstr(err.text, cases[i][0]) ||
            !strstr(err.text, cases[i][1]))
            fail_msg("%s", cases[i][0]);
    }
}

static struct rule add(struct ruleset *set, const char *text)
{
    struct rule rule;
    struct error err;
    if (!rule_parse(span_of(text), &rule, &err))
        fail_msg("%s", err.text);
    assert_true(ruleset_add(set, &rule, (struct rule_origin){text, "test", NULL}));
    return rule;
}

static struct endpoint endpoint_of(const char *text)
{
    struct endpoint endpoint;
    struct error err;
    assert_true(endpoint_parse(span_of(text), 0, &endpoint, &err));
    return endpoint;
}

TEST(most_specific_rule_is_reported)
{
    static const char *const cases[][2] = {
        {"*:25", "z.test:25"},
        {"*.a.test", "x.y.a.test:25"},
        {"*.b.a.test", "x.b.a.test:25"},
        {"S.*.A.test", "s.x.a.test:25"},
        {"*.s-*.a.test", "y.x.s-1.a.test:25"},
        {".d.a.test", "d.a.test:25"},
        {"https://c.b.a.test:25/", "c.b.a.test:25"},
        {"192.0.2.0/24:20-30", "192.0.2.9:25"},
        {"::ffff:192.0.2.0/126", "192.0.2.1:25"},
        {"[2001:db8::]/32:25", "[2001:db8:5::]:25"},
        {"2001:db8::7", "[2001:db8::7]:25"},
    };
    struct ruleset set = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        add(&set, cases[i][0]);
    ruleset_finish(&set);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct endpoint target = endpoint_of(cases[i][1]);
        assert_string_equal(ruleset_match(&set, &target.host, target.port)->text, cases[i][0]);
    }
    ruleset_clear(&set);
}

TEST(stars_and_leading_dots)
{
    static const char *const rules[] = {
        "a.x.test",   ".a.x.test",    "*.a.x.test", "*.x.test",   ".x.test",     "a.*.x.test",
        "a*.x.test",  "*b.x.test",    "a*b.x.test", "a*a.x.test", "*.*.x.test",  ".*b.x.test",
        "ab*.x.test", "*.a.*.x.test", "b.a.x.test", "*",          "192.0.2.0/24"};
    static const char *const labels[] = {"", "a.", "b.", "ab.", "aa.", "aba.", "abb."};
    enum {
        RULES = COUNT_OF(rules),
        LABELS = COUNT_OF(labels),
        NAMES = LABELS * LABELS * LABELS
    };
    static const char *const expected[][3] = {
        /* a rule, a name that it matches, and one that it does not */
        {"a.*.x.test", "a.b.x.test:1", "a.b.b.x.test:1"},
        {"a.*.x.test", "a.a.x.test:1", "a.x.test:1"},
        {"a*a.x.test", "aa.x.test:1", "a.x.test:1"},
        {"a*.x.test", "a.x.test:1", "a.b.x.test:1"},
        {".x.test", "x.test:1", "ax.test:1"},
        {".x.test", "a.b.x.test:1", "test:1"},
        {"*.*.x.test", "a.a.a.x.test:1", "a.x.test:1"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct ruleset set = {0};
        struct rule rule = add(&set, expected[i][0]);
        struct endpoint inside = endpoint_of(expected[i][1]);
        struct endpoint outside = endpoint_of(expected[i][2]);
        assert_true(rule_matches(&rule, &inside) && !rule_matches(&rule, &outside));
        ruleset_clear(&set);
    }

    static bool matches[RULES][NAMES + 1];
    struct rule parsed[RULES];
    for (size_t r = 0; r < RULES; r++) {
        struct ruleset set = {0};
        parsed[r] = add(&set, rules[r]);
        ruleset_finish(&set);
        for (size_t n = 0; n <= NAMES; n++) {
            char name[64] = "192.0.2.1:1";
            if (n < NAMES)
                text_format(name, sizeof name, "%s%s%sx.test:1", labels[n % LABELS],
                            labels[n / LABELS % LABELS], labels[n / LABELS / LABELS]);
            struct endpoint target = endpoint_of(name);
            matches[r][n] = rule_matches(&parsed[r], &target);
            assert_int_equal(matches[r][n], ruleset_match(&set, &target.host, 1) != NULL);
        }
        ruleset_clear(&set);
    }
    for (size_t pair = 0; pair < (size_t)RULES * RULES; pair++) {
        size_t a = pair / RULES;
        size_t b = pair % RULES;
        bool overlap = false;
        bool covers = true;
        for (size_t n = 0; n <= NAMES; n++) {
            overlap |= matches[a][n] && matches[b][n];
            covers &= matches[a][n] || !matches[b][n];
        }
        if (rules_overlap(&parsed[a], &parsed[b]) != overlap ||
            (rule_covers(&parsed[a], &parsed[b]) ? !covers : a == b))
            fail_msg("%s and %s", rules[a], rules[b]);
    }
}

static bool naive_match(const struct rule *rule, const struct endpoint *target)
{
    if (target->port < rule->first_port || target->port > rule->last_port)
        return false;
    if (rule->kind == RULE_ANY)
        return true;
    if (rule->kind == RULE_NETWORK)
        return ip_is_in(&target->host.address,
                        &(struct ip_network){rule->host.address, rule->prefix_bits});
    char suffix[300];
    text_format(suffix, sizeof suffix, ".%s", rule->host.name);
    return rule->kind == RULE_NAME ? !strcmp(rule->host.name, target->host.name)
                                   : text_ends_with(target->host.name, suffix);
}

TEST(matcher_agrees_with_a_naive_model)
{
    static const char *const hosts[] = {"a.test",    "b.a.test",  "c.b.a.test",   "ba.test",
                                        "192.0.2.1", "192.0.2.9", "[2001:db8::1]"};
    static const char *const patterns[] = {
        "*", "*.a.test", "*.b.a.test", "192.0.2.0/29", "0.0.0.0/0", "2001:db8::/32"};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char text[64];
        struct rule rules[8];
        struct ruleset set = {0};
        for (size_t i = 0; i < COUNT_OF(rules); i++) {
            unsigned first = 1 + next_random(&seed, 20);
            const char *host = next_random(&seed, 2) ? hosts[next_random(&seed, 7)]
                                                     : patterns[next_random(&seed, 6)];
            text_format(text, sizeof text, "%s:%u-%u", host, first, first + next_random(&seed, 9));
            rules[i] = add(&set, text);
        }
        ruleset_finish(&set);
        for (unsigned port = 1; port < 30; port++) {
            text_format(text, sizeof text, "%s:%u", hosts[next_random(&seed, 7)], port);
            struct endpoint target = endpoint_of(text);
            bool expected = false;
            for (size_t i = 0; i < COUNT_OF(rules); i++)
                expected |= naive_match(&rules[i], &target);
            assert_int_equal(ruleset_match(&set, &target.host, port) != NULL, expected);
        }
        ruleset_clear(&set);
    }
}

TEST(project_names_never_change)
{
    char name[NAME_MAX];
    project_name("/home/me/my app", name);
    assert_string_equal(name, "my_app-38d8f0bcc4da");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_have_one_form),
        cmocka_unit_test(bad_rules_say_why),
        cmocka_unit_test(most_specific_rule_is_reported),
        cmocka_unit_test(stars_and_leading_dots),
        cmocka_unit_test(matcher_agrees_with_a_naive_model),
        cmocka_unit_test(project_names_never_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
