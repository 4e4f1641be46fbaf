#include "conf/request_rule.h"

#include <ctype.h>
#include <llhttp.h>
#include <string.h>

void request_rule_split(struct span text, struct span *methods, struct span *host,
                        struct span *path)
{
    text = span_trim(text);
    *methods = (struct span){text.data, 0};
    for (size_t i = 0; i < text.length; i++)
        methods->length = isspace((unsigned char)text.data[i]) ? i : methods->length;
    struct span rest = span_trim(span_from(text, methods->length));
    if (span_starts_nocase(rest, "https://") || span_starts_nocase(rest, "http://"))
        rest = span_from(rest, span_find(rest, ":") + strlen("://"));
    *host = (struct span){rest.data, span_find(rest, "/")};
    *path = span_from(rest, host->length);
}

/* A mistyped method in a deny rule would deny nothing, so only known ones are taken. */
bool request_method_is_known(struct span word)
{
#define METHOD_NAME(number, name, text) #text,
    static const char *const known[] = {HTTP_METHOD_MAP(METHOD_NAME)};
#undef METHOD_NAME
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_equals(word, known[i]))
            return true;
    return false;
}

static bool check_methods(struct span methods, struct error *err)
{
    bool has_one = false;
    for (struct span word; span_next_word(&methods, ", \t", &word); has_one = true)
        if (!span_equals(word, "*") && !span_equals(word, "@read") &&
            !span_equals(word, "@write") && !request_method_is_known(word))
            return fail(err,
                        "'%.*s' is no method; before the last space belong GET, POST and so on, "
                        "@read, @write or *",
                        (int)word.length, word.data);
    return has_one || fail(err, "expected methods and a host, as in 'GET,HEAD api.test/repos/**'");
}

static bool parse_unquoted(struct span text, struct request_rule *rule, struct error *err)
{
    struct span host;
    struct span path;
    request_rule_split(text, &rule->methods, &host, &path);
    if (!check_methods(rule->methods, err))
        return false;
    if (!host.length)
        return fail(err, "the host goes before the path, as in 'GET api.test/repos/**'");
    if (!span_starts_nocase(host, "@") && !rule_parse(host, &rule->hosts, err))
        return false;
    struct span first = span_from(path, 1);
    first.length = span_find(first, "/:");
    if (rule->hosts.kind == RULE_NETWORK && span_to_number(first, 128, &(uint64_t){0}))
        return fail(err, "a request rule takes one address, not a block");
    if (span_find(host, ",") < host.length)
        return fail(err, "a request rule names one host");
    return !path.length || path_pattern_parse(path, &rule->path, err);
}

bool request_rule_parse(struct span text, struct request_rule *rule, struct error *err)
{
    *rule = (struct request_rule){0};
    char shown[320];
    return parse_unquoted(text, rule, err) ||
           fail_within(err, "bad request rule '%s'",
                       text_escape(shown, sizeof shown, text.data, text.length));
}

static bool matches_method(struct span methods, const struct request_facts *request, bool loosely)
{
    bool reads = !request->sends_data &&
                 (!strcmp(request->method, "GET") || !strcmp(request->method, "HEAD"));
    for (struct span word; span_next_word(&methods, ", \t", &word);)
        if (span_equals(word, "*") || span_equals(word, reads ? "@read" : "@write") ||
            (loosely ? span_equals_nocase : span_equals)(word, request->method))
            return true;
    return false;
}

bool request_rule_matches(const struct request_rule *rule, const struct request_facts *request,
                          bool loosely)
{
    return matches_method(rule->methods, request, loosely) &&
           (!rule->path.count || path_pattern_matches(&rule->path, request->path, loosely));
}
