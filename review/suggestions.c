#include "review/suggestions.h"

#include "base/path.h"
#include "proxy/dial/interfaces.h"

#include <string.h>

enum {
    MOST_WISHES = 2000,
    MOST_EXAMPLES = 8,
};

static struct wish *wish_for(struct suggestions *suggestions, const struct host *host)
{
    struct wish *wish = map_get(&suggestions->by_host, span_of(host->name));
    if (wish || suggestions->count == MOST_WISHES)
        return wish;
    struct wish **items = array_grow(suggestions->items, suggestions->count, sizeof(struct wish *));
    suggestions->items = items ? items : suggestions->items;
    wish = items ? calloc(1, sizeof *wish) : NULL;
    if (!wish || !map_add(&suggestions->by_host, span_of(host->name), wish)) {
        free(wish);
        suggestions->failed = true;
        return NULL;
    }
    wish->host = *host;
    return items[suggestions->count++] = wish;
}

static bool add_example(struct strings *list, const char *text)
{
    return !*text || list->count == MOST_EXAMPLES || strings_contain(list, text) ||
           strings_add(list, text);
}

static void add_port(struct wish *wish, uint16_t port)
{
    for (size_t i = 0; i < SMALLER(wish->port_count, WISH_MOST_PORTS); i++)
        if (wish->ports[i] == port)
            return;
    if (wish->port_count < WISH_MOST_PORTS)
        wish->ports[wish->port_count] = port;
    wish->port_count++;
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
    struct wish *wish = wish_for(suggestions, &target.host);
    if (!wish) {
        suggestions->unlisted += record_weight(record);
        return;
    }
    wish->is_private |= is_guarded || (!wish->times && is_private(&target.host));
    wish->times += record_weight(record);
    wish->is_denied |= now == RULING_DENIED || (!is_unlisted && !is_guarded);
    suggestions->failed |= !add_example(
        &wish->programs, path_basename(record_text(record, FIELD_EXE, text, sizeof text)));
    if (is_unlisted && is_request) {
        suggestions->failed |=
            !add_example(&wish->requests, record_text(record, FIELD_FIX, text, sizeof text));
    } else if (is_unlisted && now != RULING_DENIED) {
        wish->lacks_rule = true;
        if (target.port)
            add_port(wish, target.port);
    }
}

static int compare_wishes(const void *a, const void *b)
{
    return strcmp((*(struct wish *const *)a)->host.name, (*(struct wish *const *)b)->host.name);
}

void suggestions_sort(struct suggestions *suggestions)
{
    if (suggestions->count)
        qsort(suggestions->items, suggestions->count, sizeof(struct wish *), compare_wishes);
}

bool wish_list_rules(const struct wish *wish, struct strings *rules)
{
    if (!wish->lacks_rule || wish->port_count > WISH_MOST_PORTS ||
        (wish->is_private && host_is_address(&wish->host)))
        return true;
    char rule[ENDPOINT_TEXT_SIZE];
    bool needs_ports = false;
    for (size_t i = 0; i < wish->port_count; i++)
        needs_ports |= wish->ports[i] != HTTP_PORT && wish->ports[i] != HTTPS_PORT;
    for (size_t i = 0; i < (needs_ports ? wish->port_count : 1); i++)
        if (!strings_add(
                rules, endpoint_format(
                           &(struct endpoint){wish->host, needs_ports ? wish->ports[i] : 0}, rule)))
            return false;
    return true;
}

static void free_wish(void *value)
{
    struct wish *wish = value;
    strings_clear(&wish->programs);
    strings_clear(&wish->requests);
    free(wish);
}

void suggestions_clear(struct suggestions *suggestions)
{
    map_clear(&suggestions->by_host, free_wish);
    free(suggestions->items);
}
