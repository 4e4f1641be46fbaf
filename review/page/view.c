#include "review/page/view.h"

#include "review/page/page_json.h"

#include <string.h>

enum {
    MOST_RUNS = 2000,
    MOST_UNENFORCED = 20,
    MOST_LOGS = 20,
    DEEPEST_DELEGATION = 64,
    MOST_DETAIL_BYTES = 8 << 20,
};

static void write_scope(const struct overview *overview, const struct view_scope *scope,
                        struct buffer *out)
{
    const struct reader *reader = overview->reader;
    const struct query *query = &reader->query;
    char text[PATH_MAX];
    buffer_add_text(out, "{\"title\":");
    json_add_string(out, text_escape(text, sizeof text, scope->title, strlen(scope->title)));
    json_add_text(out, "filter", scope->filter);
    json_add_text(out, "since", query->has_since ? time_format(query->since_ms, text) : NULL);
    json_add_text(out, "until", query->has_until ? time_format(query->until_ms, text) : NULL);
    json_add_text(out, "made", time_format((int64_t)time(NULL) * 1000, text));
    buffer_add_text(out, ",\"logs\":[");
    size_t count = 0;
    for (size_t i = 0; i < reader->count; i++) {
        const char *name = source_name(reader->logs[i].source);
        if (!source_has_files(reader->logs[i].source) || count++ >= MOST_LOGS)
            continue;
        page_json_open_item(out, "");
        json_add_string(out, text_escape(text, sizeof text, name, strlen(name)));
    }
    buffer_format(out, "],\"scanned\":{\"logs\":%zu", count);
    page_json_add_counts(out, &overview->scanned);
    buffer_add_text(out, "}");
}

static void write_findings(const struct overview *overview, struct buffer *out)
{
    struct findings *all = malloc(sizeof *all);
    out->failed |= !all;
    if (!all)
        return;
    *all = overview->findings;
    reader_list_unfinished(overview->reader, all);
    json_add_number(out, "unlisted_findings", all->unlisted);
    buffer_add_text(out, ",\"findings\":[");
    for (const struct log_finding *one = all->items; one < all->items + all->count; one++) {
        char place[PATH_MAX];
        page_json_open_item(out, "{\"kind\":");
        json_add_string(out, finding_kind_names[one->kind]);
        json_add_text(out, "run", one->run);
        json_add_text(out, "place",
                      text_escape(place, sizeof place, one->place, strlen(one->place)));
        json_add_text(out, "text", one->text);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
    free(all);
}

static bool is_unenforced(const struct run *run)
{
    const char *level = run_text(run, RUN_LEVEL);
    return !strcmp(level, "permissive") || !strcmp(level, "unconfined") || run->counts.would_deny;
}

/* With --run too, a run must not look clean while one that it delegated is not. */
static bool is_listed(const struct runs *runs, const struct run *run)
{
    for (size_t depth = 0; run && !run->selected && depth < DEEPEST_DELEGATION; depth++)
        run = runs_find(runs, span_of(run_text(run, RUN_WITHIN)));
    return run && run->selected;
}

static bool is_related(const struct run *run, const struct run *wanted)
{
    return wanted &&
           (run == wanted || !strcmp(run_text(run, RUN_WITHIN), run_text(wanted, RUN_ID)) ||
            !strcmp(run_text(run, RUN_ID), run_text(wanted, RUN_WITHIN)));
}

/* The newest first. Of the older ones, only those that the page would otherwise miss. */
static void write_runs(const struct runs *runs, const struct run *wanted, struct buffer *out)
{
    size_t written = 0;
    size_t unenforced = 0;
    uint64_t older = runs->forgotten;
    buffer_add_text(out, ",\"runs\":[");
    for (size_t i = runs->count; i-- > 0;) {
        const struct run *run = runs->items[i];
        if (!is_listed(runs, run))
            continue;
        bool is_named = is_unenforced(run) && unenforced++ < MOST_UNENFORCED;
        bool is_needed =
            (!run->has_end || is_related(run, wanted)) && written < 2 * (size_t)MOST_RUNS;
        if (written >= MOST_RUNS && !is_named && !is_needed && run != wanted) {
            older++;
            continue;
        }
        written++;
        page_json_open_item(out, "");
        run_write_json(run, out);
    }
    buffer_add_text(out, "]");
    json_add_number(out, "older_runs", older);
    json_add_number(out, "unenforced", unenforced);
}

static void write_head(const struct overview *overview, const struct view_scope *scope,
                       struct span run, struct buffer *out)
{
    write_scope(overview, scope, out);
    write_findings(overview, out);
    write_runs(&overview->runs, runs_find(&overview->runs, run), out);
    out->failed |= overview->failed || overview->runs.failed;
}

/* The id is that of a known run, and so needs no escape. */
static void write_detail(struct span id, struct activity *activity, struct buffer *out)
{
    page_json_open_item(out, "[\"");
    buffer_add_span(out, id);
    buffer_add_text(out, "\",");
    activity_write(activity, out);
    buffer_add_text(out, "]");
}

void view_write_report(struct overview *overview, const struct view_scope *scope,
                       struct buffer *out)
{
    write_head(overview, scope, span_of(""), out);
    buffer_add_text(out, ",\"all\":");
    activity_write(overview->all, out);
    buffer_add_text(out, ",\"details\":[");
    size_t end = buffer_length(out) + MOST_DETAIL_BYTES;
    for (const struct run_detail *detail = TAILQ_LAST(&overview->details, run_details);
         detail && buffer_length(out) < end; detail = TAILQ_PREV(detail, run_details, link))
        write_detail(span_of(detail->id), detail->activity, out);
    buffer_add_text(out, "]}");
}

void view_write_live(struct overview *overview, const struct view_scope *scope, struct span run,
                     struct activity *detail, bool is_searching, struct buffer *out)
{
    write_head(overview, scope, run, out);
    buffer_add_text(out, is_searching && run.length && !detail ? ",\"searching\":true" : "");
    if (!run.length) {
        buffer_add_text(out, ",\"all\":");
        activity_write(overview->all, out);
    }
    buffer_add_text(out, ",\"details\":[");
    if (detail)
        write_detail(run, detail, out);
    buffer_add_text(out, "]}");
}
