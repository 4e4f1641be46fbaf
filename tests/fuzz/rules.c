/*
 * Rules: each line is tried as a rule, a request rule, a destination and a path, and each rule is
 * held against each destination and path. The matchers must agree with the model.
 */
#include "fuzz.h"
#include "model.h"

#include "conf/request_rule.h"

#include <string.h>

enum {
    MOST_LINES = 8,
    MOST_MODELLED_STARS = 5,
    MOST_MODELLED_PATH_BYTES = 24,
};

struct lines {
    struct span items[MOST_LINES];
    size_t count;
};

struct rules {
    struct rule items[MOST_LINES];
    size_t count;
    struct ruleset set;
};

/* The canonical spelling means the same, as a destination and as the rule that a fix suggests. */
static void check_spelling(const struct endpoint *target)
{
    char text[ENDPOINT_TEXT_SIZE];
    struct span spelling = span_of(endpoint_format(target, text));
    struct endpoint again;
    struct rule rule;
    struct error err;
    REQUIRE(strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") == spelling.length);
    REQUIRE(endpoint_parse(spelling, 0, &again, &err) && endpoint_equals(target, &again));
    REQUIRE(rule_parse(spelling, &rule, &err) && rule_matches(&rule, target));
}

static void check_matches(const struct rules *rules, const struct endpoint *target)
{
    const struct rule *matching = NULL;
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        REQUIRE(rule_matches(rule, target) == model_rule_matches(rule, target));
        if (!rule_matches(rule, target))
            continue;
        REQUIRE(!matching || (rules_overlap(rule, matching) && rules_overlap(matching, rule)));
        matching = rule;
    }
    REQUIRE(!ruleset_match(&rules->set, &target->host, target->port) == !matching);
}

static void check_hosts(const struct lines *lines)
{
    struct rules rules = {0};
    struct error err;
    for (size_t i = 0; i < lines->count; i++) {
        struct rule *rule = &rules.items[rules.count];
        if (!rule_parse(lines->items[i], rule, &err))
            continue;
        REQUIRE(rule->first_port && rule->first_port <= rule->last_port);
        REQUIRE(ruleset_add(&rules.set, rule, (struct rule_origin){"", "", NULL}));
        rules.count++;
    }
    ruleset_finish(&rules.set);
    for (size_t i = 0; i < lines->count; i++) {
        struct endpoint target;
        if (!endpoint_parse(lines->items[i], HTTPS_PORT, &target, &err))
            continue;
        check_spelling(&target);
        check_matches(&rules, &target);
    }
    ruleset_clear(&rules.set);
}

/* Nothing is left that a server could decode once more, or take for a step up. */
static void check_decoded(struct span path)
{
    static const char *const ambiguous[] = {"//", "./", " /", "\\", ";", "?", "#"};
    for (size_t i = 0; i < COUNT_OF(ambiguous); i++)
        REQUIRE(!memmem(path.data, path.length, ambiguous[i], strlen(ambiguous[i])));
    REQUIRE(path.data[0] == '/' && path.data[path.length - 1] != '.');
    AUTO_FREE char *again = exact_copy(path);
    size_t length;
    REQUIRE(request_path_decode(path, again, &length) ||
            same_bytes(path, (struct span){again, length}));
}

static bool is_easy_to_model(struct span pattern, struct span path)
{
    size_t stars = 0;
    for (size_t i = 0; i < pattern.length; i++)
        stars += pattern.data[i] == '*';
    return stars <= MOST_MODELLED_STARS && path.length <= MOST_MODELLED_PATH_BYTES;
}

static void check_request_rule(struct span text, struct span path)
{
    struct request_rule rule;
    if (!request_rule_parse(text, &rule, &(struct error){0}) || !rule.path.count)
        return;
    struct span pattern;
    request_rule_split(text, &(struct span){0}, &(struct span){0}, &pattern);
    bool matches = path_pattern_matches(&rule.path, path, false);
    REQUIRE(!is_easy_to_model(pattern, path) || matches == model_path_matches(pattern, path));
    /* Deny rules match loosely, and must cover all that the same allow rule would. */
    REQUIRE(path_pattern_matches(&rule.path, path, true) || !matches);
}

static void check_path(const struct lines *lines, struct span sent)
{
    AUTO_FREE char *room = exact_copy(sent);
    struct span path = {room, 0};
    if (request_path_decode(sent, room, &path.length))
        return;
    check_decoded(path);
    for (size_t i = 0; i < lines->count; i++)
        check_request_rule(lines->items[i], path);
}

void fuzz_rules(struct span input)
{
    struct lines lines = {0};
    while (lines.count < MOST_LINES && span_next_word(&input, "\n", &lines.items[lines.count]))
        lines.count++;
    check_hosts(&lines);
    for (size_t i = 0; i < lines.count; i++)
        check_path(&lines, lines.items[i]);
}
