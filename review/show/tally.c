#include "review/show/tally.h"

#include "base/list.h"
#include "review/show/row.h"

#include <string.h>

enum {
    MOST_GROUPS = 20000,
    MOST_GROUPS_WITHOUT_DENIAL = 10000,
    LONGEST_TEXT = 1024,
};

const char *const grouping_names[GROUPING_COUNT] = {
    "destination", "file", "process", "program", "created", "changed", "removed", "read", "syscall",
};

static bool went_ahead(const struct record *record)
{
    return record->verdict == VERDICT_ALLOW || record->verdict == VERDICT_NONE;
}

/* A close record repeats what progress records have told, though a filter may have left those out.
 */
static void add_bytes(uint64_t *total, uint64_t *of_open, const struct record *record,
                      enum field at_close, enum field while_open)
{
    uint64_t told = record_number(record, while_open);
    if (!record->of[at_close].length) {
        *total += told;
        *of_open += told;
        return;
    }
    uint64_t counted = SMALLER(told, *of_open);
    *total += record_number(record, at_close) - counted;
    *of_open -= counted;
}

/* A connection counts when it opens. Its bytes include those of its requests. */
void counts_add(struct counts *counts, const struct record *record)
{
    bool is_request = record_is(record, FIELD_KIND, "http");
    uint64_t weight = record_weight(record);
    if (record->verdict == VERDICT_ALLOW && is_request)
        counts->requests += weight;
    else if (record->verdict == VERDICT_ALLOW && record_is(record, FIELD_KIND, "net"))
        counts->allowed += record_is(record, FIELD_OP, "close") ? 0 : weight;
    else if (went_ahead(record) && record_is(record, FIELD_KIND, "exec"))
        counts->programs += weight;
    else if (went_ahead(record) && record_is(record, FIELD_KIND, "change"))
        counts->changes += weight;
    else if (went_ahead(record) && record_is(record, FIELD_KIND, "read"))
        counts->reads += weight;
    counts->held += record_is(record, FIELD_REASON, "held") ? weight : 0;
    counts->denied += record->verdict == VERDICT_DENY ? weight : 0;
    counts->would_deny += record->verdict == VERDICT_WOULD_DENY ? weight : 0;
    counts->failed += record->verdict == VERDICT_ERROR ? weight : 0;
    if (!is_request && (record->of[FIELD_BYTES_UP].length || record->of[FIELD_OPEN_UP].length)) {
        add_bytes(&counts->bytes_up, &counts->open_up, record, FIELD_BYTES_UP, FIELD_OPEN_UP);
        add_bytes(&counts->bytes_down, &counts->open_down, record, FIELD_BYTES_DOWN,
                  FIELD_OPEN_DOWN);
    }
    if (!counts->records || record->time_ms < counts->first_ms)
        counts->first_ms = record->time_ms;
    if (!counts->records++ || record->time_ms > counts->last_ms)
        counts->last_ms = record->time_ms;
}

static struct group *group_named(struct groups *groups, struct span name, size_t most)
{
    struct group *group = map_get(&groups->by_name, name);
    if (group)
        return group;
    if (groups->count >= most)
        return group_named(groups, span_of("(others)"), SIZE_MAX);
    struct group **items = array_grow(groups->items, groups->count, sizeof(struct group *));
    groups->items = items ? items : groups->items;
    group = items ? calloc(1, sizeof *group + name.length + 1) : NULL;
    if (!group || !map_add(&groups->by_name, name, group)) {
        free(group);
        return NULL;
    }
    memcpy(group->name, name.data, name.length);
    return groups->items[groups->count++] = group;
}

static bool has_line(const char *list, struct span wanted)
{
    struct span line;
    for (struct span rest = span_of(list); span_next_word(&rest, "\n", &line);)
        if (line.length == wanted.length && !memcmp(line.data, wanted.data, line.length))
            return true;
    return !wanted.length;
}

/* Adds a field to a list of different lines, as long as that has room. */
static bool collect(char **list, const struct record *record, enum field field)
{
    if (*list && has_line(*list, record->of[field])) /* most need no unescaping */
        return true;
    char text[LONGEST_TEXT];
    record_text(record, field, text, sizeof text);
    if (!*list)
        return (*list = strdup(text));
    if (has_line(*list, span_of(text)) || strlen(*list) + strlen(text) >= LONGEST_TEXT)
        return true;
    char *longer = text_new("%s%s%s", *list, **list ? "\n" : "", text);
    if (longer) {
        free(*list);
        *list = longer;
    }
    return longer;
}

static enum field field_of(enum grouping grouping)
{
    return grouping == BY_PROCESS || grouping == BY_PROGRAM ? FIELD_EXE
           : grouping == BY_SYSCALL                         ? FIELD_OP
                                                            : FIELD_PATH;
}

static void add_to(struct tally *tally, enum grouping grouping, const struct record *record)
{
    struct buffer *name = &tally->scratch;
    name->end = name->start;
    if (grouping == BY_DESTINATION)
        row_write_destination(record, name);
    else
        record_show(record->of[field_of(grouping)], name);
    bool is_denial = record->verdict == VERDICT_DENY || record->verdict == VERDICT_WOULD_DENY;
    struct group *group = group_named(
        &tally->of[grouping], buffer_length(name) ? buffer_span(name) : span_of("(unknown)"),
        is_denial ? MOST_GROUPS : MOST_GROUPS_WITHOUT_DENIAL);
    tally->failed |= !group || name->failed;
    if (!group)
        return;
    counts_add(&group->counts, record);
    if ((is_denial || grouping == BY_SYSCALL) && grouping != BY_PROCESS)
        tally->failed |= !collect(&group->process, record, FIELD_EXE) ||
                         !collect(&group->reason, record, FIELD_REASON) ||
                         !collect(&group->fix, record, FIELD_FIX);
}

static enum grouping grouping_of(const struct record *record)
{
    if (record_is(record, FIELD_KIND, "change"))
        return record_is(record, FIELD_OP, "create")   ? BY_CREATED
               : record_is(record, FIELD_OP, "remove") ? BY_REMOVED
                                                       : BY_CHANGED;
    return record_is(record, FIELD_KIND, "file")      ? BY_FILE
           : record_is(record, FIELD_KIND, "exec")    ? BY_PROGRAM
           : record_is(record, FIELD_KIND, "read")    ? BY_READ
           : record_is(record, FIELD_KIND, "syscall") ? BY_SYSCALL
                                                      : BY_DESTINATION;
}

void tally_add(struct tally *tally, const struct record *record)
{
    bool is_note = record->verdict == VERDICT_ALLOW && record_is(record, FIELD_KIND, "file");
    if (is_note || record_is(record, FIELD_KIND, "run") || record_is(record, FIELD_KIND, "policy"))
        return;
    tally->scratch.limit = 8 << 20;
    counts_add(&tally->total, record);
    enum grouping grouping = grouping_of(record);
    if (grouping == BY_DESTINATION && went_ahead(record) && !record->of[FIELD_HOST].length)
        return; /* a kind from a later release */
    add_to(tally, grouping, record);
    if (grouping == BY_DESTINATION || (grouping != BY_PROGRAM && !went_ahead(record)))
        add_to(tally, BY_PROCESS, record);
}

uint64_t counts_actions(const struct counts *counts)
{
    return counts->programs + counts->changes + counts->reads;
}

static int larger_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_bytes_sent(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left;
    const struct group *b = *(struct group *const *)right;
    int order = larger_first(a->counts.bytes_up, b->counts.bytes_up);
    order = order ? order : larger_first(counts_actions(&a->counts), counts_actions(&b->counts));
    return order ? order : strcmp(a->name, b->name);
}

static int compare_denials(const void *left, const void *right)
{
    const struct counts *a = &(*(struct group *const *)left)->counts;
    const struct counts *b = &(*(struct group *const *)right)->counts;
    int order = larger_first(a->denied + a->would_deny, b->denied + b->would_deny);
    return order ? order : compare_bytes_sent(left, right);
}

void groups_sort_by_denials(struct groups *groups)
{
    if (groups->count)
        qsort(groups->items, groups->count, sizeof(struct group *), compare_denials);
}

void groups_sort_by_bytes_sent(struct groups *groups)
{
    if (groups->count)
        qsort(groups->items, groups->count, sizeof(struct group *), compare_bytes_sent);
}

enum verdict counts_verdict(const struct counts *counts)
{
    return counts->denied       ? VERDICT_DENY
           : counts->would_deny ? VERDICT_WOULD_DENY
           : counts->failed     ? VERDICT_ERROR
                                : VERDICT_ALLOW;
}

void counts_write_cells(const struct counts *counts, char separator, bool is_for_people,
                        struct buffer *out)
{
    const uint64_t numbers[] = {counts->allowed,    counts->requests, counts->denied,
                                counts->would_deny, counts->failed,   counts->bytes_up,
                                counts->bytes_down};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (is_for_people && i + 2 >= COUNT_OF(numbers))
            row_write_size(numbers[i], out);
        else
            buffer_add_decimal(out, numbers[i]);
        buffer_add(out, &separator, 1);
    }
    char time[TIME_TEXT_SIZE];
    buffer_add_text(out, time_format(counts->first_ms, time));
    buffer_add(out, &separator, 1);
    buffer_add_text(out, time_format(counts->last_ms, time));
}

void counts_write_json(const struct counts *counts, struct buffer *out)
{
    char time[TIME_TEXT_SIZE];
    json_add_number(out, "allowed", counts->allowed);
    json_add_number(out, "requests", counts->requests);
    json_add_number(out, "denied", counts->denied);
    json_add_number(out, "would_deny", counts->would_deny);
    json_add_number(out, "failed", counts->failed);
    json_add_number(out, "bytes_up", counts->bytes_up);
    json_add_number(out, "bytes_down", counts->bytes_down);
    json_add_text(out, "first", counts->records ? time_format(counts->first_ms, time) : NULL);
    json_add_text(out, "last", counts->records ? time_format(counts->last_ms, time) : NULL);
}

static void free_group(void *value)
{
    struct group *group = value;
    free(group->process);
    free(group->reason);
    free(group->fix);
    free(group);
}

void tally_clear(struct tally *tally)
{
    for (size_t i = 0; i < GROUPING_COUNT; i++) {
        map_clear(&tally->of[i].by_name, free_group);
        free(tally->of[i].items);
    }
    buffer_clear(&tally->scratch);
}
