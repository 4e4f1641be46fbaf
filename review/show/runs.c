#include "review/show/runs.h"

#include "base/list.h"
#include "review/read/jail_filter.h"

#include <string.h>

enum {
    MOST_RUNS = 200000,
    LONGEST_ID = 64,
    LONGEST_TEXT = 1024,
};

const char *const run_text_names[RUN_TEXT_COUNT] = {"run",  "name",  "project", "command",
                                                    "user", "level", "within",  "reason"};

static void free_run(void *value)
{
    struct run *run = value;
    for (size_t i = 0; i < RUN_TEXT_COUNT; i++)
        free(run->texts[i]);
    free(run);
}

static bool is_over_and_unselected(const struct run *run)
{
    return run->has_end && !run->selected;
}

static bool is_over(const struct run *run)
{
    return run->has_end;
}

/* Of those that `may_go`, or else of all, the oldest, until `target` are left. */
static void forget(struct runs *runs, size_t target, bool (*may_go)(const struct run *run))
{
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        struct run *run = runs->items[i];
        if (kept + runs->count - i <= target || (may_go && !may_go(run))) {
            runs->items[kept++] = run;
            continue;
        }
        runs->forgotten += run->selected > 0;
        map_remove(&runs->by_id, span_of(run->texts[RUN_ID]));
        free_run(run);
    }
    runs->count = kept;
}

/* The first value stays. */
static void note(struct runs *runs, struct run *run, enum run_text which, struct span value)
{
    if (run->texts[which] || !value.length)
        return;
    char text[LONGEST_TEXT];
    AUTO_BUFFER struct buffer shown = {.limit = 8 << 20};
    record_show(value, &shown);
    run->texts[which] =
        strdup(text_escape(text, sizeof text, buffer_span(&shown).data, buffer_length(&shown)));
    runs->failed |= shown.failed || !run->texts[which];
}

static struct run *begin_run(struct runs *runs, struct span id)
{
    if (runs->count >= (runs->most ? runs->most : MOST_RUNS)) {
        size_t target = runs->count / 4 * 3;
        forget(runs, target, is_over_and_unselected);
        forget(runs, target, is_over);
        forget(runs, target, NULL);
    }
    struct run **items = array_grow(runs->items, runs->count, sizeof(struct run *));
    runs->items = items ? items : runs->items;
    struct run *run = items ? calloc(1, sizeof *run) : NULL;
    if (run && (run->texts[RUN_ID] = strndup(id.data, id.length)) && map_add(&runs->by_id, id, run))
        return runs->items[runs->count++] = run;
    if (run)
        free_run(run);
    runs->failed = true;
    return NULL;
}

/* Earlier releases have the project in `path`, and only the program's name, in `exe`. */
static void note_identity(struct runs *runs, struct run *run, const struct record *record)
{
    const struct span *of = record->of;
    note(runs, run, RUN_NAME, jail_name_in(record));
    note(runs, run, RUN_PROJECT, of[FIELD_PROJECT].length ? of[FIELD_PROJECT] : of[FIELD_PATH]);
    note(runs, run, RUN_COMMAND, of[FIELD_COMMAND].length ? of[FIELD_COMMAND] : of[FIELD_EXE]);
    note(runs, run, RUN_USER, of[FIELD_USER]);
    note(runs, run, RUN_LEVEL, of[FIELD_LEVEL]);
    note(runs, run, RUN_WITHIN, of[FIELD_WITHIN]);
    run->has_start |= record_is(record, FIELD_OP, "start");
}

static struct optional_number number_in(const struct record *record, enum field field)
{
    return (struct optional_number){record->of[field].length > 0, record_number(record, field)};
}

static void note_end(struct runs *runs, struct run *run, const struct record *record)
{
    run->has_end = true;
    run->status = number_in(record, FIELD_STATUS);
    run->ms = number_in(record, FIELD_MS);
    note(runs, run, RUN_REASON, record->of[FIELD_REASON]);
    note(runs, run, RUN_WITHIN, record->of[FIELD_WITHIN]);
    note(runs, run, RUN_COMMAND, record->of[FIELD_EXE]); /* `apply` writes no start */
}

struct run *runs_add(struct runs *runs, const struct record *record, bool is_selected)
{
    struct span id = record->of[FIELD_RUN];
    struct run *run = runs_find(runs, id);
    if (!run && id.length && id.length < LONGEST_ID && record_is_plain(id))
        run = begin_run(runs, id);
    if (!run)
        return NULL;
    run->selected += is_selected;
    counts_add(&run->counts, record);
    if (record_introduces_run(record))
        note_identity(runs, run, record);
    else if (record_is(record, FIELD_KIND, "run") && record_is(record, FIELD_OP, "end"))
        note_end(runs, run, record);
    return run;
}

struct run *runs_find(const struct runs *runs, struct span id)
{
    return map_get(&runs->by_id, id);
}

const char *run_text(const struct run *run, enum run_text text)
{
    return run->texts[text] ? run->texts[text] : "";
}

const char *run_state(const struct run *run)
{
    return run->has_end ? "ended" : run->is_running ? "running" : "unfinished";
}

void run_write_json(const struct run *run, struct buffer *out)
{
    buffer_add_text(out, "{\"run\":");
    json_add_string(out, run->texts[RUN_ID]);
    for (enum run_text text = RUN_NAME; text < RUN_TEXT_COUNT; text++)
        json_add_text(out, run_text_names[text], run->texts[text]);
    json_add_text(out, "state", run_state(run));
    if (run->status.present)
        json_add_number(out, "status", run->status.value);
    if (run->ms.present)
        json_add_number(out, "ms", run->ms.value);
    buffer_add_text(out, run->has_start ? ",\"partial\":false" : ",\"partial\":true");
    json_add_number(out, "programs", run->counts.programs);
    json_add_number(out, "changes", run->counts.changes);
    json_add_number(out, "reads", run->counts.reads);
    json_add_number(out, "held", run->counts.held);
    counts_write_json(&run->counts, out);
    buffer_add_text(out, "}");
}

void runs_clear(struct runs *runs)
{
    map_clear(&runs->by_id, free_run);
    free(runs->items);
}
