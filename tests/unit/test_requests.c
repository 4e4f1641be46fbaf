#include "unit.h"

#include "conf/request_rule.h"
#include "proxy/inspect/secrets.h"

static bool matches(const char *glob, const char *path, bool loosely)
{
    struct path_pattern pattern;
    assert_true(path_pattern_parse(span_of(glob), &pattern, &(struct error){0}));
    return path_pattern_matches(&pattern, span_of(path), loosely);
}

TEST(globs)
{
    static const struct {
        const char *glob, *path;
        bool strictly, loosely;
    } cases[] = {
        {"/a/*", "/a/b", true, true},         {"/a/*", "/a/b/c", false, false},
        {"/a/**", "/a/b/c", true, true},      {"/a/**", "/a", true, true},
        {"/a/**", "/ab", false, false},       {"/**/z", "/z", true, true},
        {"/**/z", "/a/b/z", true, true},      {"/**/z", "/az", false, false},
        {"/*.git/x", "/r.git/x", true, true}, {"/a", "/A", false, true},
        {"/a", "/a/", false, true},           {"/a/", "/a", false, true},
        {"/%2A", "/*", true, true},           {"/%2A", "/a", false, false},
        {"/a%20b", "/a b", true, true},       {"/", "/a", false, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (matches(cases[i].glob, cases[i].path, false) != cases[i].strictly ||
            matches(cases[i].glob, cases[i].path, true) != cases[i].loosely)
            fail_msg("%s against %s", cases[i].glob, cases[i].path);
}

static bool matches_naively(const char *glob, const char *path)
{
    bool is_double = text_starts_with(glob, "**");
    if (text_starts_with(glob, "/**") && (!glob[3] || glob[3] == '/') &&
        matches_naively(glob + 3, path))
        return true;
    if (*glob != '*')
        return *glob == *path && (!*glob || matches_naively(glob + 1, path + 1));
    return matches_naively(glob + 1 + is_double, path) ||
           (*path && (is_double || *path != '/') && matches_naively(glob, path + 1));
}

static void make_path(uint64_t *seed, const char *alphabet, char out[10])
{
    size_t length = 1 + next_random(seed, 9);
    out[0] = '/';
    for (size_t i = 1; i < length; i++)
        do
            out[i] = alphabet[next_random(seed, (unsigned)strlen(alphabet))];
        while (out[i] == '/' && out[i - 1] == '/');
    out[length] = '\0';
}

TEST(globs_agree_with_a_naive_model)
{
    uint64_t seed = 6;
    size_t hits = 0;
    for (int round = 0; round < 100000; round++) {
        char glob[10] = "";
        char path[10] = "";
        make_path(&seed, "ab/**", glob);
        make_path(&seed, "ab/", path);
        bool expected = matches_naively(glob, path);
        hits += expected;
        if (matches(glob, path, false) != expected || (expected && !matches(glob, path, true)))
            fail_msg("%s against %s", glob, path);
    }
    assert_true(hits > 5000);
}

TEST(ambiguous_paths)
{
    static const char *const refused[] = {
        "",        "a",     "*",    "//",   "/a//b", "/.",     "/a/..",   "/%2e/",
        "/..%20/", "/a./b", "/%2f", "/%5C", "/a\\b", "/a;b",   "/%3b",    "/a#b",
        "/%3f",    "/%",    "/%g0", "/%0a", "/%7f",  "/%2541", "/%c0%ae", "/\xff",
    };
    static const char *const accepted[] = {"/",       "/a/",        "/.git/a..b",
                                           "/100%25", "/%e2%82%ac", "/a+b@c:d"};
    char out[32];
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (!request_path_decode(span_of(refused[i]), out, &(size_t){0}))
            fail_msg("%s is accepted", refused[i]);
    for (size_t i = 0; i < COUNT_OF(accepted); i++)
        assert_null(request_path_decode(span_of(accepted[i]), out, &(size_t){0}));
}

TEST(overlapping_rules)
{
    static const struct {
        const char *a, *b;
        bool overlap;
    } cases[] = {
        {"a.test", "a.test:1", true},      {"a.test:2", "a.test:1", false},
        {"*.a.test", "b.a.test", true},    {"*.a.test", "a.test", false},
        {"*.a.test", "*.b.a.test", true},  {"*.a.test", "*.ba.test", false},
        {"*", "*.a.test", true},           {"192.0.2.0/24", "192.0.2.7", true},
        {"192.0.2.0/24", "a.test", false}, {"192.0.2.0/25", "192.0.2.128/25", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rule a;
        struct rule b;
        assert_true(rule_parse(span_of(cases[i].a), &a, &(struct error){0}));
        assert_true(rule_parse(span_of(cases[i].b), &b, &(struct error){0}));
        if (rules_overlap(&a, &b) != cases[i].overlap || rules_overlap(&b, &a) != cases[i].overlap)
            fail_msg("%s and %s", cases[i].a, cases[i].b);
    }
}

TEST(a_stand_in_keeps_only_a_public_prefix)
{
    static const char *const cases[][2] = {
        {"ghp_0123456789", "ghp_"},
        {"sk-ant-api03-abc-def_0123456789", "sk-ant-api03-"},
        {"github_pat_11AB_0123456789", "github_pat_"},
        {"AKIA0123456789", "AKIA"},
        {"horse-battery-staple", ""},
        {"acme_0a1B2c3D4e5F6g7H", "acme_"},
        {"dop_v1_0123456789", "dop_v1_"},
        {"abcdef12-3456-7890", ""},
        {"ghp_0123", ""},
    };
    struct secrets secrets = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct secret *secret = secrets_add(&secrets, "NAME", span_of(cases[i][0]));
        assert_int_equal(secret->prefix_length, strlen(cases[i][1]));
        assert_true(text_starts_with(secret->stand_in, cases[i][1]));
        assert_int_equal(strlen(secret->stand_in), strlen(cases[i][0]));
    }
    secrets_clear(&secrets);
}

static const char real[] = "ghp_RealValue0123";

static size_t held_after(const struct secrets *secrets, enum mask_boundary boundary,
                         struct span bytes)
{
    AUTO_BUFFER struct buffer out = {0};
    struct mask mask = {.replacements = &secrets->replacements, .boundary = boundary};
    mask_pass(&mask, bytes, &out);
    mask_clear(&mask);
    return bytes.length - buffer_length(&out);
}

TEST(what_waits_does_not_depend_on_the_value)
{
    struct secrets secrets = {0};
    assert_true(secrets_set_value(&secrets, secrets_add(&secrets, "NAME", span_of(real)), real));
    assert_int_equal(held_after(&secrets, BOUNDARY_TEXT, BYTES("a ghp_Real")), 8);
    assert_int_equal(held_after(&secrets, BOUNDARY_TEXT, BYTES("a ghp_Fake")), 8);
    assert_int_equal(held_after(&secrets, BOUNDARY_TEXT, BYTES("ghp_Real\n")), 0);
    assert_int_equal(held_after(&secrets, BOUNDARY_GRPC_MESSAGE, BYTES("\0\0\0\0\4ghp_")), 0);
    assert_int_equal(held_after(&secrets, BOUNDARY_GRPC_MESSAGE, BYTES("\0\0\0\1\4ghp_")), 4);
    assert_int_equal(held_after(&secrets, BOUNDARY_WEBSOCKET_FRAME, BYTES("\x81\0\x81\4ghp_")), 0);
    assert_int_equal(held_after(&secrets, BOUNDARY_WEBSOCKET_FRAME, BYTES("\x81\x7e\1\4ghp_")), 4);
    secrets_clear(&secrets);
}

TEST(any_split_is_masked_alike)
{
    struct secrets secrets = {0};
    assert_true(secrets_set_value(&secrets, secrets_add(&secrets, "NAME", span_of(real)), real));
    const char *stand_in = secrets.items->stand_in;
    char text[80];
    char expected[80];
    text_format(text, sizeof text, "ghp_%s%s gh%s ghp_R", real, real, real);
    text_format(expected, sizeof expected, "ghp_%s%s gh%s ghp_R", stand_in, stand_in, stand_in);
    for (size_t piece = 1; piece < sizeof text; piece++) {
        AUTO_BUFFER struct buffer out = {0};
        struct mask mask = {.replacements = &secrets.replacements};
        for (struct span rest = span_of(text); rest.length; rest = span_from(rest, piece))
            mask_pass(&mask, (struct span){rest.data, SMALLER(piece, rest.length)}, &out);
        mask_finish(&mask, &out);
        assert_true(span_equals(buffer_span(&out), expected));
    }
    secrets_clear(&secrets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs),
        cmocka_unit_test(globs_agree_with_a_naive_model),
        cmocka_unit_test(ambiguous_paths),
        cmocka_unit_test(overlapping_rules),
        cmocka_unit_test(a_stand_in_keeps_only_a_public_prefix),
        cmocka_unit_test(what_waits_does_not_depend_on_the_value),
        cmocka_unit_test(any_split_is_masked_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
