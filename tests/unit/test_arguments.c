#include "unit.h"

#include "conf/argument_mask.h"

/* The first word is the program. */
static const char *masked(const char *const *command)
{
    static char line[ARGUMENTS_TEXT_SIZE];
    AUTO_STRINGS struct strings known = {0};
    AUTO_STRINGS struct strings all = {0};
    AUTO_BUFFER struct buffer words = {0};
    assert_true(strings_add(&known, "kn'own value") && strings_add_all(&all, command));
    arguments_pack(all.items + 1, &words);
    return arguments_mask(&known, command[0], buffer_span(&words), line);
}

TEST(secrets_are_masked_and_the_rest_is_kept)
{
    static const struct {
        const char *command[6];
        const char *line;
    } cases[] = {
        {{"git", "commit", "-m", "fix: the token's parser", ""},
         "commit -m 'fix: the token'\\''s parser' ''"},
        {{"git", "clone", "ssh://git@host.test:22/a@b"}, "clone ssh://git@host.test:22/a@b"},
        {{"npm", "view", "https://host.test:8080/@scope/name"},
         "view https://host.test:8080/@scope/name"},
        {{"sort", "-u", "file", "--key", "2"}, "-u file --key 2"},
        {{"x", "--token-file", "/run/token"}, "--token-file /run/token"},
        {{"x", "<kn'own value>"}, "'<***>'"},
        {{"x", "https://me:p@host.test/"}, "'https://***@host.test/'"},
        {{"x", "postgres://me:$a b'c/d@e@host.test/db"}, "'postgres://***@host.test/db'"},
        {{"x", "redis://:12345@host.test"}, "'redis://***@host.test'"},
        {{"x", "--url=https://host.test/a?b=c&d=e"}, "'--url=https://host.test/a?***'"},
        {{"sh", "-c", "get http://a:b@one.test; get http://c:d@two.test"},
         "-c 'get http://***@one.test; get http://***@two.test'"},
        {{"sh", "-c", "TOKEN=abc make"}, "-c 'TOKEN=*** make'"},
        {{"git", "-c", "http.extraHeader=X: a b"}, "-c 'http.extraHeader=***'"},
        {{"sh", "-c", "cd . && curl -u me:pw host.test"}, "-c 'cd . && curl -u me:*** host.test'"},
        {{"x", "--password", "-a b", "next"}, "--password '***' next"},
        {{"x", "--api-key=a b"}, "'--api-key=***'"},
        {{"env", "DB_PASSWORD=/a b", "make"}, "'DB_PASSWORD=***' make"},
        {{"/usr/bin/curl", "-H", "Authorization: Bearer abc"}, "-H 'Authorization: ***'"},
        {{"curl", "-H", "Cookie: id=abc"}, "-H 'Cookie: ***'"},
        {{"curl", "-u", "me:a b", "-Ume:pw"}, "-u '***' '-U***'"},
        {{"mysql", "-uroot", "-pabc"}, "-uroot -p***"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(masked(cases[i].command), cases[i].line);
}

TEST(a_cut_leaves_no_part_of_a_secret)
{
    static const size_t limits[] = {ARGUMENTS_TEXT_SIZE, ARGUMENTS_MOST_READ};
    static char filler[ARGUMENTS_MOST_READ];
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        for (size_t length = limits[i] - 50; length < limits[i]; length++) {
            memset(filler, 'x', length);
            filler[length] = '\0';
            /* The long filler is masked, so what follows it would fit into the line. */
            const char *line = masked((const char *[]){
                "x", i ? "--password" : "-", filler, "https://me:SECRET@host.test", "more", NULL});
            assert_null(strstr(line, "SEC"));
            assert_true(text_ends_with(line, "more") || strstr(line, "..."));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked_and_the_rest_is_kept),
        cmocka_unit_test(a_cut_leaves_no_part_of_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
