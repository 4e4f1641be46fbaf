#include "review/suggestions.h"

#include "base/path.h"
#include "proxy/dial/interfaces.h"

#include <string.h>

enum {
    MOST_WISHES = 2000,
    MOST_EXAMPLES = 8,
};

static struct suggestion *suggestion_for(struct suggestions *suggestions, const struct host *host)
{
    struct suggestion *suggestion = map_get(&suggestions->by_host, span_of(host->name));
    if (suggestion || suggestions->count == MOST_WISHES)
        return suggestion;
    struct suggestion **items =
        array_grow(suggestions->items, suggestions->count, sizeof(struct suggestion *));
    suggestions->items = items ? items : suggestions->items;
    suggestion = items ? calloc(1, sizeof *suggestion) : NULL;
    if (!suggestion || !map_add(&suggestions->by_host, span_of(host->name), suggestion)) {
        free(suggestion);
        suggestions->failed = true;
        return NULL;
    }
    suggestion->host = *host;
    return items[suggestions->count++] = suggestion;
}

static bool add_example(struct strings *list, const char *text)
{
    return !*text || list->count == MOST_EXAMPLES || strings_contain(list, text) ||
           strings_add(list, text);
}

static void add_port(struct suggestion *suggestion, uint16_t port)
{
    for (size_t i = 0; i < SMALLER(suggestion->port_count, SUGGESTION_MOST_PORTS); i++)
        if (suggestion->ports[i] == port)
            return;
    if (suggestion->port_count < SUGGESTION_MOST_PORTS)
        suggestion->ports[suggestion->port_count] = port;
    suggestion->port_count++;
}

static bool is_private(const struct host *host)
{
    struct interfaces interfaces = {0};
    bool is_guarded =
        host_is_address(host) && (!interfaces_current(&interfaces, 0) ||
                                  address_guard_classify(&host->address, &interfaces.own));
    interfaces_clear(&interfaces);
    return is_guarded || host_is_loopback(host);
}

void suggestions_add(struct suggestions *suggestions, const struct record *record,
                     const struct policy *policy)
{
    char text[1024];
    struct endpoint target = {.port = (uint16_t)record_number(record, FIELD_PORT)};
    bool is_unlisted = record_is(record, FIELD_REASON, "not-allowed");
    bool is_guarded = record_is(record, FIELD_REASON, "private-address");
    bool is_request = record_is(record, FIELD_KIND, "http");
    if (!is_unlisted && !is_guarded && !record_is(record, FIELD_REASON, "denied"))
        return;
    if (!host_parse(span_of(record_text(record, FIELD_HOST, text, sizeof text)), &target.host,
                    &(struct error){0})) {
        suggestions->unlisted += record_weight(record);
        return;
    }
    enum ruling now = policy_judge(policy, &target).ruling;
    if (is_unlisted && !is_request && now == RULING_ALLOWED)
        return;
    struct suggestion *suggestion = suggestion_for(suggestions, &target.host);
    if (!suggestion) {
        suggestions->unlisted += record_weight(record);
        return;
    }
    suggestion->is_private |= is_guarded || (!suggestion->times && is_private(&target.host));
    suggestion->times += record_weight(record);
    suggestion->is_denied |= now == RULING_DENIED || (!is_unlisted && !is_guarded);
    suggestions->failed |= !add_example(
        &suggestion->programs, path_basename(record_text(record, FIELD_EXE, text, sizeof text)));
    if (is_unlisted && is_request) {
        suggestions->failed |=
            !add_example(&suggestion->requests, record_text(record, FIELD_FIX, text, sizeof text));
    } else if (is_unlisted && now != RULING_DENIED) {
        suggestion->lacks_rule = true;
        if (target.port)
            add_port(suggestion, target.port);
    }
}

static int compare_suggestions(const void *a, const void *b)
{
    return strcmp((*(struct suggestion *const *)a)->host.name,
                  (*(struct suggestion *const *)b)->host.name);
}

void suggestions_sort(struct suggestions *suggestions)
{
    if (suggestions->count)
        qsort(suggestions->items, suggestions->count, sizeof(struct suggestion *),
              compare_suggestions);
}

bool suggestion_list_rules(const struct suggestion *suggestion, struct strings *rules)
{
    if (!suggestion->lacks_rule || suggestion->port_count > SUGGESTION_MOST_PORTS ||
        (suggestion->is_private && host_is_address(&suggestion->host)))
        return true;
    char rule[ENDPOINT_TEXT_SIZE];
    bool needs_ports = false;
    for (size_t i = 0; i < suggestion->port_count; i++)
        needs_ports |= suggestion->ports[i] != HTTP_PORT && suggestion->ports[i] != HTTPS_PORT;
    for (size_t i = 0; i < (needs_ports ? suggestion->port_count : 1); i++)
        if (!strings_add(rules,
                         endpoint_format(&(struct endpoint){suggestion->host,
                                                            needs_ports ? suggestion->ports[i] : 0},
                                         rule)))
            return false;
    return true;
}

static void free_suggestion(void *value)
{
    struct suggestion *suggestion = value;
    strings_clear(&suggestion->programs);
    strings_clear(&suggestion->requests);
    free(suggestion);
}

void suggestions_clear(struct suggestions *suggestions)
{
    map_clear(&suggestions->by_host, free_suggestion);
    free(suggestions->items);
}
