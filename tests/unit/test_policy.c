/* The address classes that the test network does not own are covered here, sending nothing. */
#include "unit.h"

#include "conf/policy.h"

static struct ip ip_of(const char *text)
{
    struct ip address;
    assert_true(ip_parse(span_of(text), &address));
    return address;
}

TEST(guard_classes)
{
    static const char *const guarded[] = {
        "0.0.0.0",
        "0.1.2.3",
        "10.255.255.255",
        "100.64.0.0",
        "100.127.255.255",
        "127.9.9.9",
        "169.254.169.254",
        "172.16.0.0",
        "172.31.255.255",
        "192.168.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "fc00::",
        "fdff::1",
        "fe80::1",
        "febf::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::169.254.0.1",
        "64:ff9b:1::1",
        "2002:7f00:1::",
        "198.51.100.2",
        "64:ff9b::198.51.100.2",
    };
    static const char *const public[] = {
        "9.255.255.255", "11.0.0.0",           "100.63.255.255",  "100.128.0.0", "172.15.255.255",
        "172.32.0.0",    "192.0.2.1",          "198.51.100.3",    "203.0.113.1", "223.255.255.255",
        "2001:db8::1",   "64:ff9b::192.0.2.1", "2002:c000:201::",
    };
    struct ip mine = ip_of("198.51.100.2");
    struct own_addresses own = {&mine, 1};
    for (size_t i = 0; i < COUNT_OF(guarded) + COUNT_OF(public); i++) {
        const char *text = i < COUNT_OF(guarded) ? guarded[i] : public[i - COUNT_OF(guarded)];
        struct ip address = ip_of(text);
        if ((address_guard_classify(&address, &own) != NULL) != (i < COUNT_OF(guarded)))
            fail_msg("%s", text);
    }
}

struct row {
    const char *allow, *deny, *allow_private, *target, *address;
    enum ruling expected;
};

static enum ruling rule_on(const struct row *row)
{
    struct config config = {0};
    struct policy policy;
    struct endpoint target;
    struct error err;
    assert_true(config_add(&config, OPTION_ALLOW, span_of(row->allow), "test", &err));
    assert_true(config_add(&config, OPTION_DENY, span_of(row->deny), "test", &err));
    assert_true(config_add(&config, OPTION_ALLOW_PRIVATE, span_of(row->allow_private), "", &err));
    assert_true(policy_build(&policy, &config, &err));
    assert_true(endpoint_parse(span_of(row->target), 443, &target, &err));
    struct ip address = ip_of(row->address);
    enum ruling ruling = policy_judge(&policy, &target).ruling;
    if (ruling == RULING_ALLOWED)
        ruling =
            policy_judge_address(&policy, &target, &address, &(struct own_addresses){0}).ruling;
    policy_clear(&policy);
    config_clear(&config);
    return ruling;
}

TEST(rulings)
{
    static const struct row rows[] = {
        {"", "", "", "a.test", "192.0.2.1", RULING_NOT_ALLOWED},
        {"a.test", "*", "", "a.test", "192.0.2.1", RULING_DENIED},
        {"a.test", "*:22", "", "a.test", "192.0.2.1", RULING_ALLOWED},
        {"a.test", "192.0.2.0/24", "", "a.test", "64:ff9b::192.0.2.1", RULING_DENIED},
        {"*", "", "", "169.254.169.254", "169.254.169.254", RULING_PRIVATE_ADDRESS},
        {"a.test", "", "", "a.test", "10.0.0.1", RULING_PRIVATE_ADDRESS},
        {"a.test", "", "10.0.0.0/8", "a.test", "10.0.0.1", RULING_ALLOWED},
        {"a.test", "", "10.0.0.0/8", "a.test", "192.168.0.1", RULING_PRIVATE_ADDRESS},
        {"a.test", "10.0.0.1", "a.test", "a.test", "10.0.0.1", RULING_DENIED},
        {"*", "", "*.corp.test", "a.corp.test", "fd00::1", RULING_ALLOWED},
        {"a.test 10.0.0.1:80", "", "", "a.test:80", "10.0.0.1", RULING_ALLOWED},
        {"a.test 10.0.0.1:80", "", "", "a.test:81", "10.0.0.1", RULING_PRIVATE_ADDRESS},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rule_on(&rows[i]) != rows[i].expected)
            fail_msg("row %zu", i);
}

TEST(a_hundred_thousand_rules)
{
    struct config config = {0};
    struct policy policy;
    struct error err;
    char text[64];
    for (int i = 0; i < 100000; i++) {
        text_format(text, sizeof text, "*.n%d.test", 2 * i);
        assert_true(config_add(&config, OPTION_ALLOW, span_of(text), "test", &err));
    }
    assert_true(policy_build(&policy, &config, &err));
    for (int i = 0; i < 200000; i++) {
        struct endpoint target = {.port = 443};
        text_format(target.host.name, sizeof target.host.name, "www.n%d.test", i);
        assert_int_equal(policy_judge(&policy, &target).ruling,
                         i % 2 ? RULING_NOT_ALLOWED : RULING_ALLOWED);
    }
    policy_clear(&policy);
    config_clear(&config);
}

static void add(struct config *config, enum option_id id, const char *value)
{
    assert_true(config_add(config, id, span_of(value), "a source", &(struct error){0}));
}

/* Overwrites the text first, so that a pointer into it shows without a sanitizer too. */
static void destroy(struct config *config)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; i < config->settings[id].count; i++) {
            char *value = config->settings[id].items[i].value;
            memset(value, 'x', strlen(value) + strlen(config->settings[id].items[i].source));
        }
    config_clear(config);
}

static struct endpoint https(const char *host)
{
    struct endpoint target;
    assert_true(endpoint_parse(span_of(host), 443, &target, &(struct error){0}));
    return target;
}

static const struct policy *policy_without_its_config(void)
{
    struct config config = {0};
    AUTO_STRINGS struct strings ca_files = {0};
    assert_true(strings_add(&ca_files, "/ca.pem"));
    add(&config, OPTION_DENY, "bad.test");
    add(&config, OPTION_DENY_REASON, "bad.test it is bad");
    add(&config, OPTION_ALLOW_REQUEST, "GET api.test/open/**");
    add(&config, OPTION_STRIP_FIELD, "Server");
    add(&config, OPTION_UPSTREAM_PROXY, "http://me:word@parent.test:3128");
    add(&config, OPTION_CONNECT_TIMEOUT, "2.5");
    const struct policy *policy = policy_new(&config, &ca_files, NULL, &(struct error){0});
    assert_non_null(policy);
    destroy(&config);
    return policy;
}

TEST(a_policy_outlives_its_config_and_its_first_reference)
{
    const struct policy *first = policy_without_its_config();
    const struct policy *policy = policy_retain(first);
    policy_release(&first);
    assert_null(first);

    struct endpoint target = https("bad.test");
    const struct rule_origin *rule = policy_judge(policy, &target).rule;
    assert_string_equal(rule->text, "bad.test");
    assert_string_equal(rule->source, "a source");
    assert_string_equal(rule->remark, "it is bad");

    target = https("api.test");
    struct request_facts request = {"GET", span_of("/open/a"), false};
    assert_string_equal(policy_judge_request(policy, &target, request).rule->text,
                        "GET api.test/open/**");
    request.method = "POST";
    assert_int_equal(policy_judge_request(policy, &target, request).ruling, RULING_NOT_ALLOWED);

    assert_string_equal(policy->requests.stripped_fields.items[0], "Server");
    assert_string_equal(policy->chain.for_tunnels.password, "word");
    assert_string_equal(policy->ca_files.items[0], "/ca.pem");
    assert_int_equal(policy->connect_timeout_ms, 2500);
    policy_release(&policy);
}

TEST(a_live_change_keeps_the_level_and_cannot_start_inspection)
{
    struct config config = {0};
    struct strings none = {0};
    struct error err;
    const struct policy *running = policy_new(&config, &none, NULL, &err);
    add(&config, OPTION_LEVEL, "permissive");
    add(&config, OPTION_INSPECT, "true");
    const struct policy *next = policy_new(&config, &none, running, &err);
    assert_false(next->is_permissive || next->requests.inspects_all);

    add(&config, OPTION_DENY_REQUEST, "POST api.test");
    assert_null(policy_new(&config, &none, next, &err));
    assert_non_null(strstr(err.text, "need a restart"));
    const struct policy *restarted = policy_new(&config, &none, NULL, &err);
    assert_true(restarted->is_permissive && restarted->requests.inspects_all);
    policy_release(&restarted);
    policy_release(&next);
    policy_release(&running);
    config_clear(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guard_classes),
        cmocka_unit_test(rulings),
        cmocka_unit_test(a_hundred_thousand_rules),
        cmocka_unit_test(a_policy_outlives_its_config_and_its_first_reference),
        cmocka_unit_test(a_live_change_keeps_the_level_and_cannot_start_inspection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
