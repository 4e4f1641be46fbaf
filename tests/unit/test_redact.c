/* What counts as a secret, and copies of files without them. Every secret here is made up. */
#include "files/secrets/redact.h"

#include "conf/npmrc.h"
#include "unit.h"

#define RANDOM "x9Kq2mZ7vB4nL8cR1tY6wP3s"

static struct stand_in known[] = {{"KNOWN", "real-value", "standin123"}};
static const struct stand_ins stand_ins = {known, 1};
static const struct config no_options;

TEST(variables_are_judged_by_name_and_value)
{
    static const char *const secrets[][2] = {
        {"GITHUB_TOKEN", "x"},
        {"PGPASSWORD", "123456"},
        {"MYSQL_PWD", "abc"},
        {"DB_PASS", "abc"},
        {"sonar.login", "abc"},
        {"STRIPE_KEY", "abcdefghij"},
        {"npm_config__authToken", "abc"},
        {"npmAuthIdent", "me:abc"},
        {"_auth", "dXNlcjpwYXNz"},
        {"AWS_SECRET_ACCESS_KEY", "/abc"},
        {"SLACK_WEBHOOK_URL", "https://hooks.test/a"},
        {"BUNDLE_GEMS__CORP__TEST", "me:abc"},
        {"DATABASE_URL", "postgres://me:abc@db.test/shop"},
        {"DATABASE_URL", "postgres://me:a/b@db.test/shop"},
        {"CACHE", "redis://:abc@db.test"},
        {"SENTRY", "https://0123456789abcdef@errors.test/1"},
        {"CHANNEL", "https://conda.test/t/ab-0123-4567/main"},
        {"FEED", "https://feed.test/" RANDOM "/simple"},
        {"LINK", "https://files.test/a?b=c&access_token=abc"},
        {"CONNECTION", "Server=db.test;Uid=me;Pwd=abc;"},
        {"MAVEN_OPTS", "-Xmx1g -Dsonar.token=abc"},
        {"HEADERS", "Authorization: Bearer abc12345"},
        {"LOGIN", "{\"password\": \"hunter22\"}"},
        {"A", "ghp_0123456789abcdef"},
        {"A", "-----BEGIN EC PRIVATE KEY-----\nabc"},
        {"A", RANDOM},
        {"A_TOKEN", "standin123,more"},
    };
    static const char *const others[][2] = {
        {"PWD", "/tmp/tmp." RANDOM},
        {"GIT_AUTHOR_NAME", "Some Person"},
        {"SSH_ASKPASS", "ask-for-it"},
        {"SSH_AUTH_SOCK", "/tmp/agent"},
        {"TOKENIZERS_PARALLELISM", "auto"},
        {"MAX_THINKING_TOKENS", "31999"},
        {"VAULT_TOKEN_FILE", "token"},
        {"SSH_KEY", "~/.ssh/id_work"},
        {"USE_TOKEN", "true"},
        {"fish_key_bindings", "fish_vi_key_bindings"},
        {"GIT_CONFIG_KEY_0", "safe.directory"},
        {"GITHUB_SHA", "8f3a0c1d9e2b4f5a6c7d8e9f0a1b2c3d4e5f6a7b"},
        {"TERM_SESSION_ID", "3F2504E0-4F89-11D3-9A0C-0305E82C3301"},
        {"LS_COLORS", "rs=0:*.key=01;35:*.pat=00"},
        {"REMOTE", "ssh://git@git.test:2222/a@b"},
        {"REGISTRY", "https://npm.test:8443/@scope/name"},
        {"JAVA_TOOL_OPTIONS", "-Djavax.net.ssl.trustStorePassword=changeit"},
        {"CLASS", "AbstractSingletonProxyFactoryBean2"},
        {"A_TOKEN", "standin123"},
        {"URL", "https://me:standin123@git.test"},
    };
    struct secret_search search = {&stand_ins, false};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (!secret_signs_in_variable(search, span_of(secrets[i][0]), span_of(secrets[i][1])))
            assert_string_equal(secrets[i][1], "a secret");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (secret_signs_in_variable(search, span_of(others[i][0]), span_of(others[i][1])))
            assert_string_equal(others[i][1], "no secret");
}

typedef void redactor(struct redaction *, struct span);

/* A NULL result stands for no change. */
static void check(redactor *redact, const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct redaction redaction = {&stand_ins, &no_options, .removes_secrets = true};
        redact(&redaction, span_of(cases[i][0]));
        buffer_add_u8(&redaction.out, 0);
        assert_string_equal(buffer_bytes(&redaction.out), cases[i][1] ? cases[i][1] : cases[i][0]);
        buffer_clear(&redaction.out);
    }
}

TEST(settings_lose_their_secrets)
{
    static const char *const cases[][2] = {
        {"a=1\n//r.test/:_authToken=x\nb=2", "a=1\nb=2"},
        {"\xef\xbb\xbf_password = \"x\"\r\na=1\r\n", "a=1\r\n"},
        {"password=#x\rpassword = #x\ra=1", "a=1"},
        {"; old: hunter2\na=1 # x\n", "\na=1 \n"},
        {"//r.test/:_authToken=${GONE}\n", ""},
        {"//r.test/:_authToken=${KNOWN}\n//s.test/:_authToken=standin123\n@token:registry=https://"
         "r.test/\n"},
        {"index-url = https://me:x@r.test/a\n  https://me:y@s.test/\n",
         "index-url = https://r.test/a\n  https://s.test/\n"},
        {"[url \"https://" RANDOM "@git.test/\"]\n", "[url \"https://git.test/\"]\n"},
        {"[http]\n\textraHeader = A: b\n\thelper = \"!echo password=x\"\n", "[http]\n"},
        {"[user]\n\tname = A B\n\tsigningKey = 0A1B2C3D4E5F\n[credential]\n\thelper = cache\n"},
        {"[credential \"https://git.test\"]\n\tusername = me\n"},
        {"[github] token = x\n", "[withheld1]\n"},
        {"a.password=x\\\n  y\nb=1\n", "b=1\n"},
        {"token = \"\"\"\nx\n\"\"\"\nsecrets = [\n\"x\",\n]\nb = 1\n", "b = 1\n"},
        {"a = \"!f() { \\\r\n  b ; c ; \\\r\n}; f\" ; x\r\n",
         "a = \"!f() { \\\r\n  b ; c ; \\\r\n}; f\" \n"},
        {"a = \"!b \\\n  --token=x \\\n  c\"\nd = 1\n", "d = 1\n"},
        {"a: C:\\\npassword: x\n# y \\\nb: 1\n", "\nb: 1\n"},
        {"run = '''\nfor a in b ; do c ; done\n'''\nformat = \"\"\"\n[ # ]\"\"\"\n"},
        {"env = { API_TOKEN = \"x\" }\n", ""},
        {"r:\n  npmAuthToken: >-\n    x\n  a: b\n", "r:\n  a: b\n"},
        {"r:\n  npmAuthToken:\n    x\n  a: b\n", "r:\n  a: b\n"},
        {"\"//r.test/:_authToken\" \"x\"\n", ""},
        {"a=-----BEGIN PRIVATE KEY-----\nx\n-----END PRIVATE KEY-----\nb=1\n", "b=1\n"},
    };
    check(redact_settings, cases, COUNT_OF(cases));
}

TEST(xml_loses_its_secrets)
{
    static const char *const cases[][2] = {
        {"<id>a</id><password>\n x\n</password><!-- <a>x</a> -->",
         "<id>a</id><password></password>"},
        {"<passphrase><![CDATA[<x>]]></passphrase>", "<passphrase></passphrase>"},
        {"<name>A</name><value>x</value><a.token>x</a.token>",
         "<name>A</name><value></value><a.token></a.token>"},
        {"<url>https://me:x@r.test/</url>", "<url>https://r.test/</url>"},
        {"<password>${env.KNOWN}</password><password>standin123</password>"},
    };
    check(redact_xml, cases, COUNT_OF(cases));
}

TEST(scripts_lose_their_secrets_and_keep_their_structure)
{
    static const char *const cases[][2] = {
        {"if a; then export A=1 A_TOKEN='x y' B=2; fi",
         "if a; then export A=1 SANDY_WITHHELD_1= B=2; fi"},
        {"A_TOKEN=\"x\ny\"\nB_TOKEN=$(a \")\" | b)\nc", "SANDY_WITHHELD_1=\nSANDY_WITHHELD_2=\nc"},
        {"password='$x'; URL=db://me:x@db.test", "SANDY_WITHHELD_1=; SANDY_WITHHELD_2="},
        {"#!/bin/sh\n# it's x\na ${#b} $# # x\n", "#!/bin/sh\n#\na ${#b} $# #\n"},
        {"KNOWN=$(a b) c; export KNOWN=\"old\"", "KNOWN=standin123 c; export KNOWN=standin123"},
        {"sh -c 'A_TOKEN=x b --password y'; alias a='b --token=x'",
         "sh -c 'A_TOKEN=withheld b --password withheld'; alias SANDY_WITHHELD_3="},
        {"curl -u me:x -H \"Authorization: token abc12345\"",
         "curl -u me:withheld -H \"Authorization: token withheld\""},
        {"mysql -u me -px; a --token 'x y'", "mysql -u me -pwithheld; a --token 'withheld'"},
        {"npm config set //r.test/:_authToken abcd1234; docker login -u me -p x r.test",
         "npm config set //r.test/:_authToken withheld; docker login -u me -p withheld r.test"},
        {"export A_TOKEN S3_BUCKET; cp a.token ./saved-2; docker run -p 80:80 a"},
        {"redis-cli -p 6380 -a x ping", "redis-cli -p 6380 -a withheld ping"},
        {"export A_TOKEN+=x; PATH+=:/a", "export SANDY_WITHHELD_1=; PATH+=:/a"},
        {"export A_TOKEN = x\nB_TOKEN ='x y'; C = 1",
         "export SANDY_WITHHELD_1=\nSANDY_WITHHELD_2=; C = 1"},
        {"a=([user]=me [password]=x ['token']=\"y\"); a[secret]=z",
         "a=([user]=me [password]=withheld ['token']=\"withheld\"); a[secret]=withheld"},
        {"[ \"$A_TOKEN\" = \"a\" ] && [ A_TOKEN == b ] && token+=$c"},
        {": ${A_TOKEN:=x}", ": ${A_TOKEN:=withheld}"},
        {"cat <<E\nit's\nE\nA_TOKEN=x", "cat <<E\nit's\nE\nSANDY_WITHHELD_1="},
        {"set -gx A_TOKEN (a b) c; set KNOWN old\nsetenv B_TOKEN x",
         "set -gx SANDY_WITHHELD_1 ; set KNOWN standin123\nsetenv SANDY_WITHHELD_2 "},
        {"SETUVAR --export A_TOKEN:x\\x20y\n", "SETUVAR --export SANDY_WITHHELD_1:\n"},
        {"f() { local token=$1 key=a; B_TOKEN=$KNOWN; read -p \"Password: \" a; echo \"token=$a\"; "
         "}"},
        {"grep \"password=\" a | sed \"s/a/b/\"; set -e; set -o vi; PATH=$HOME/bin:$PATH"},
    };
    check(redact_shell, cases, COUNT_OF(cases));
}

TEST(any_text_ends_and_loses_a_known_token)
{
    static const char *const pieces[] = {
        "\"",    "'",    "`",  "$(", ")",    "${",   "}",
        "(",     "\\",   "\n", " ",  "#",    "=",    ":",
        "<<E",   "E",    "<",  ">",  "<!--", "set ", "A_TOKEN",
        "KNOWN", "a://", "@",  "[",  "]",    "--",   " ghp_0123456789abcdef ",
    };
    redactor *const redactors[] = {redact_settings, redact_xml, redact_shell};
    uint64_t seed = 1;
    for (unsigned round = 0; round < 3000; round++) {
        char text[512] = "";
        for (unsigned count = next_random(&seed, 16); count; count--)
            text_append(text, sizeof text, "%s", pieces[next_random(&seed, COUNT_OF(pieces))]);
        AUTO_FREE char *exact = strdup(text);
        struct redaction redaction = {&stand_ins, &no_options, .removes_secrets = true};
        redactors[round % 3](&redaction, span_of(exact));
        buffer_add_u8(&redaction.out, 0);
        if (strstr(buffer_bytes(&redaction.out), "ghp_"))
            assert_string_equal(text, "one that loses its token");
        buffer_clear(&redaction.out);
    }
}

TEST(npmrc_is_read_as_people_save_it)
{
    struct span rest = span_of("\xef\xbb\xbf//a.test:8443/x/:_authToken = \"one\" ; note\r\n"
                               "; //old.test/:_authToken=x\n_authToken=x\n//b.test/:username=me\n"
                               "  //b.test/:_password=two # note\n//c.test:_auth=${THREE?}");
    static const char *const expected[][3] = {
        {"a.test:8443", "one", ""}, {"b.test", "two", ""}, {"c.test", "${THREE?}", "THREE"}};
    struct npmrc_login login;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(npmrc_next_login(&rest, &login));
        assert_true(span_equals(login.host, expected[i][0]));
        assert_true(span_equals(login.value, expected[i][1]));
        assert_true(span_equals(login.variable, expected[i][2]));
    }
    assert_false(npmrc_next_login(&rest, &login));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_are_judged_by_name_and_value),
        cmocka_unit_test(settings_lose_their_secrets),
        cmocka_unit_test(xml_loses_its_secrets),
        cmocka_unit_test(scripts_lose_their_secrets_and_keep_their_structure),
        cmocka_unit_test(any_text_ends_and_loses_a_known_token),
        cmocka_unit_test(npmrc_is_read_as_people_save_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
