#include "review/page/overview.h"

#include "review/show/row.h"

#include <string.h>

enum {
    MOST_UNENFORCED = 1000,
    MOST_BLOCKED = 200,
    MOST_SENDERS = 10,
    LONGEST_KEPT_LINE = 64 * 1024,
};

struct unenforced {
    bool is_shown; /* some record of it has passed the filters */
    char run[24], level[24], time[TIME_TEXT_SIZE], command[128];
};

struct overview *overview_new(struct reader *reader)
{
    struct overview *overview = calloc(1, sizeof *overview);
    if (overview) {
        overview->reader = reader;
        reader->findings = &overview->findings;
    }
    return overview;
}

static void note_level(struct overview *overview, const struct record *record)
{
    struct map *runs = &overview->unenforced;
    if ((!record_is(record, FIELD_LEVEL, "permissive") &&
         !record_is(record, FIELD_LEVEL, "unconfined") && record->verdict != VERDICT_WOULD_DENY) ||
        map_get(runs, record->of[FIELD_RUN]) || runs->count >= MOST_UNENFORCED)
        return;
    struct unenforced *run = calloc(1, sizeof *run);
    if (!run || !map_add(runs, record->of[FIELD_RUN], run)) {
        free(run);
        overview->tally.failed = true;
        return;
    }
    record_text(record, FIELD_RUN, run->run, sizeof run->run);
    record_text(record, FIELD_LEVEL, run->level, sizeof run->level);
    record_text(record, FIELD_EXE, run->command, sizeof run->command);
    time_format(record->time_ms, run->time);
}

static void widen(struct timeline *timeline)
{
    struct bar *bars = timeline->bars;
    for (size_t i = 0; i < TIMELINE_BARS; i++)
        bars[i] = i < TIMELINE_BARS / 2
                      ? (struct bar){bars[2 * i].allowed + bars[2 * i + 1].allowed,
                                     bars[2 * i].denied + bars[2 * i + 1].denied}
                      : (struct bar){0};
    timeline->bar_ms *= 2;
}

static void add_to_timeline(struct timeline *timeline, int64_t time_ms, struct bar more)
{
    if (!more.allowed && !more.denied)
        return;
    if (!timeline->bar_ms)
        *timeline = (struct timeline){.start_ms = time_ms - time_ms % 1000, .bar_ms = 1000};
    int64_t offset = LARGER(time_ms - timeline->start_ms, 0);
    while (offset / timeline->bar_ms >= TIMELINE_BARS)
        widen(timeline);
    timeline->bars[offset / timeline->bar_ms].allowed += more.allowed;
    timeline->bars[offset / timeline->bar_ms].denied += more.denied;
}

static void keep(struct ring *ring, const struct record *record, uint64_t order)
{
    struct kept_record *kept = &ring->items[ring->added++ % OVERVIEW_ROWS];
    kept->order = order;
    kept->line.end = kept->line.start;
    buffer_add(&kept->line, record->line.data,
               record->line.length > LONGEST_KEPT_LINE ? 0 : record->line.length);
}

static void add(struct overview *overview, const struct record *record)
{
    struct counts before = overview->tally.total;
    const struct counts *after = &overview->tally.total;
    tally_add(&overview->tally, record);
    add_to_timeline(
        &overview->timeline, record->time_ms,
        (struct bar){after->allowed - before.allowed,
                     after->denied + after->would_deny - before.denied - before.would_deny});
    bool is_refusal = record->verdict == VERDICT_DENY || record->verdict == VERDICT_WOULD_DENY;
    keep(is_refusal ? &overview->refusals : &overview->others, record, ++overview->matched);
    struct unenforced *run = map_get(&overview->unenforced, record->of[FIELD_RUN]);
    if (run)
        run->is_shown = true;
}

void overview_update(struct overview *overview)
{
    for (const struct record *record; (record = reader_next_any(overview->reader));) {
        note_level(overview, record);
        if (query_matches(&overview->reader->query, record))
            add(overview, record);
    }
}

/* Starts the next item of a list. */
static void open_item(struct buffer *out, const char *opening)
{
    struct span so_far = buffer_span(out);
    buffer_add_text(out, so_far.length && so_far.data[so_far.length - 1] == '[' ? "" : ",");
    buffer_add_text(out, opening);
}

static void write_findings(const struct overview *overview, struct buffer *out)
{
    struct findings *all = malloc(sizeof *all);
    out->failed |= !all;
    if (!all)
        return;
    *all = overview->findings;
    reader_list_unfinished(overview->reader, all);
    json_add_number(out, "unlisted", all->unlisted);
    buffer_add_text(out, ",\"findings\":[");
    for (const struct log_finding *one = all->items; one < all->items + all->count; one++) {
        open_item(out, "{\"kind\":");
        json_add_string(out, finding_kind_names[one->kind]);
        json_add_text(out, "run", one->run);
        json_add_text(out, "place", one->place);
        json_add_text(out, "text", one->text);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
    free(all);
}

static void write_unenforced(void *value, void *out)
{
    const struct unenforced *run = value;
    if (!run->is_shown)
        return;
    open_item(out, "{\"run\":");
    json_add_string(out, run->run);
    json_add_text(out, "level", run->level);
    json_add_text(out, "time", run->time);
    json_add_text(out, "command", run->command);
    buffer_add_text(out, "}");
}

static void write_groups(const char *key, const struct groups *groups, bool are_denials,
                         struct buffer *out)
{
    size_t count = 0;
    while (count < groups->count && (are_denials ? groups->items[count]->reason != NULL
                                                 : groups->items[count]->counts.bytes_up > 0))
        count++;
    buffer_format(out, ",\"%s\":{\"count\":%zu,\"items\":[", key, count);
    for (size_t i = 0; i < count && i < (are_denials ? MOST_BLOCKED : MOST_SENDERS); i++) {
        const struct group *group = groups->items[i];
        open_item(out, "{\"name\":");
        json_add_string(out, group->name);
        json_add_text(out, "process", group->process);
        json_add_text(out, "reason", group->reason);
        json_add_text(out, "fix", group->fix);
        counts_write_json(&group->counts, out);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]}");
}

static void write_timeline(const struct timeline *timeline, struct buffer *out)
{
    size_t count = TIMELINE_BARS;
    while (count && !timeline->bars[count - 1].allowed && !timeline->bars[count - 1].denied)
        count--;
    buffer_format(out, ",\"timeline\":{\"start\":%lld,\"step\":%lld,\"bars\":[",
                  (long long)timeline->start_ms, (long long)timeline->bar_ms);
    for (size_t i = 0; i < count; i++) {
        open_item(out, "[");
        buffer_add_decimal(out, timeline->bars[i].allowed);
        buffer_add_text(out, ",");
        buffer_add_decimal(out, timeline->bars[i].denied);
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "]}");
}

static void write_rows(const struct ring *ring, struct buffer *out)
{
    for (size_t i = 0; i < SMALLER(ring->added, OVERVIEW_ROWS); i++) {
        struct record record;
        AUTO_BUFFER struct buffer cells = {0};
        if (!record_parse(buffer_span(&ring->items[i].line), &record))
            continue;
        row_write(&record, &cells);
        out->failed |= cells.failed;
        open_item(out, "[");
        buffer_add_decimal(out, ring->items[i].order);
        for (struct span rest = buffer_span(&cells); rest.length && !cells.failed;
             rest = span_from(rest, strlen(rest.data) + 1)) {
            buffer_add_text(out, ",");
            json_add_string(out, rest.data);
        }
        buffer_add_text(out, "]");
    }
}

static void write_object(struct overview *overview, const char *title, struct buffer *out)
{
    struct groups *groups = overview->tally.of;
    buffer_add_text(out, "{\"title\":");
    json_add_string(out, title);
    json_add_number(out, "records", overview->matched);
    json_add_number(out, "runs", overview->findings.runs);
    counts_write_json(&overview->tally.total, out);
    write_findings(overview, out);
    buffer_add_text(out, ",\"unenforced\":[");
    map_visit(&overview->unenforced, write_unenforced, out);
    buffer_add_text(out, "]");
    write_timeline(&overview->timeline, out);
    groups_sort_by_bytes_sent(&groups[BY_DESTINATION]);
    write_groups("senders", &groups[BY_DESTINATION], false, out);
    groups_sort_by_denials(&groups[BY_DESTINATION]);
    write_groups("hosts", &groups[BY_DESTINATION], true, out);
    groups_sort_by_denials(&groups[BY_FILE]);
    write_groups("files", &groups[BY_FILE], true, out);
    buffer_add_text(out, ",\"rows\":[");
    write_rows(&overview->refusals, out);
    write_rows(&overview->others, out);
    buffer_add_text(out, "]}");
}

/* Only '<' can end a script element, and it occurs only inside strings. */
void overview_write(struct overview *overview, const char *title, struct buffer *out)
{
    AUTO_BUFFER struct buffer json = {.limit = out->limit};
    write_object(overview, title, &json);
    out->failed |= json.failed || overview->tally.failed;
    for (struct span rest = buffer_span(&json); rest.length;) {
        const char *bracket = memchr(rest.data, '<', rest.length);
        size_t plain = bracket ? (size_t)(bracket - rest.data) : rest.length;
        buffer_add(out, rest.data, plain);
        buffer_add_text(out, bracket ? "\\u003c" : "");
        rest = span_from(rest, plain + 1);
    }
}

void overview_free(struct overview *overview)
{
    if (!overview)
        return;
    for (size_t i = 0; i < OVERVIEW_ROWS; i++) {
        buffer_clear(&overview->refusals.items[i].line);
        buffer_clear(&overview->others.items[i].line);
    }
    map_clear(&overview->unenforced, free);
    tally_clear(&overview->tally);
    free(overview);
}
