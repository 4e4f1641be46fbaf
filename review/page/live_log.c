#include "review/page/live_log.h"

#include <string.h>

enum {
    STEP_MS = 40,
    RECORDS_AT_ONCE = 2000,
    MOST_CHANGES = 10,
};

static void free_pass(struct log_pass **pass)
{
    if (!*pass)
        return;
    reader_clear(&(*pass)->reader);
    log_watch_clear(&(*pass)->watch);
    overview_free((*pass)->overview);
    activity_free((*pass)->activity);
    free(*pass);
    *pass = NULL;
}

static bool open_logs(const struct live_log *log, struct reader *reader, struct error *err)
{
    if (!log->opener.open(log->opener.owner, reader, err))
        return false;
    for (size_t i = 0; i < log->jail_logs.count; i++)
        if (!reader_add_log(reader, log->jail_logs.items[i], err))
            return false;
    if (log->main) { /* "2h" and "last" keep the meaning that they had at the start */
        const struct query *first = &log->main->reader.query;
        reader->query.since_ms = first->since_ms;
        reader->query.until_ms = first->until_ms;
        memcpy(reader->query.run, first->run, sizeof first->run);
    }
    return true;
}

/* The main pass if `run` is empty. */
static struct log_pass *begin_pass(const struct live_log *log, struct span run, struct error *err)
{
    struct log_pass *pass = calloc(1, sizeof *pass);
    if (!pass) {
        error_set(err, "out of memory");
        return NULL;
    }
    pass->reader.follows = pass->is_behind = true;
    text_format(pass->run, sizeof pass->run, "%.*s", (int)run.length, run.data);
    if (run.length) {
        pass->reader.skipped = UINT32_MAX; /* the main pass reports those lines */
        pass->activity = activity_new(true, OVERVIEW_RECENT);
    } else {
        pass->reader.observer = log_watch_observer(&pass->watch);
        pass->overview = overview_new(&pass->reader);
    }
    if (!((pass->activity || pass->overview || fail_memory(err)) &&
          open_logs(log, &pass->reader, err)))
        free_pass(&pass);
    return pass;
}

bool live_log_open(struct live_log *log, struct error *err)
{
    return ((log->changes = json_array()) || fail_memory(err)) &&
           (log->main = begin_pass(log, span_of(""), err));
}

void live_log_add_jail(struct live_log *log, const char *path)
{
    struct error err;
    if (!log->main->reader.projects[0] || strings_contain(&log->jail_logs, path))
        return;
    size_t before = log->main->reader.count;
    if (!reader_add_log(&log->main->reader, path, &err) ||
        (log->main->reader.count > before && !strings_add(&log->jail_logs, path) &&
         !fail_memory(&err)))
        notice("%s", err.text);
}

static void note_change(struct live_log *log, enum log_change change, const char *path)
{
    static const char *const words[] = {[LOG_EDITED] = "edited",
                                        [LOG_CUT] = "shortened",
                                        [LOG_REPLACED] = "replaced",
                                        [LOG_REMOVED] = "removed"};
    char shown[PATH_MAX];
    char now[TIME_TEXT_SIZE];
    if (json_array_size(log->changes) == MOST_CHANGES)
        json_array_remove(log->changes, MOST_CHANGES - 1);
    json_array_append_new(
        log->changes,
        json_pack("{s:s,s:s,s:s,s:I}", "file", text_escape(shown, sizeof shown, path, strlen(path)),
                  "how", words[change], "time", time_format((int64_t)time(NULL) * 1000, now),
                  "records", (json_int_t)log->main->overview->scanned.records));
}

static void forget_runs(struct live_log *log)
{
    for (size_t i = 0; i < COUNT_OF(log->for_runs); i++)
        free_pass(&log->for_runs[i]);
}

/* False while the overview cannot be made equal to the logs again. */
static bool keep_current(struct live_log *log)
{
    char path[PATH_MAX];
    enum log_change change =
        log->is_outdated ? LOG_UNCHANGED : log_watch_check(&log->main->watch, path);
    bool has_stream = log->main->watch.has_stream;
    if (change > LOG_ROTATED_AWAY)
        note_change(log, change, path);
    log->is_outdated |= change > (has_stream ? LOG_ROTATED_AWAY : LOG_UNCHANGED);
    if (!log->is_outdated)
        return true;
    if (has_stream)
        return fail(&log->problem, "one of the logs is a pipe, which cannot be read again");
    struct log_pass *fresh = begin_pass(log, span_of(""), &log->problem);
    if (!fresh)
        return false;
    forget_runs(log);
    free_pass(&log->main);
    log->main = fresh;
    log->is_outdated = false;
    log->version++;
    return true;
}

static size_t search_for_run(struct live_log *log, struct log_pass *pass)
{
    struct overview *overview = log->main->overview;
    size_t count = 0;
    for (const struct record *record;
         count < RECORDS_AT_ONCE && (record = reader_next_any(&pass->reader)); count++)
        if (record_is(record, FIELD_RUN, pass->run) && query_matches(&pass->reader.query, record))
            overview->failed |= !activity_add(pass->activity, record, &overview->scratch);
    return count;
}

static void advance(struct live_log *log, struct log_pass *pass, int64_t deadline_ms)
{
    bool was_behind = pass->is_behind;
    do {
        size_t count = pass == log->main ? overview_update(pass->overview, RECORDS_AT_ONCE)
                                         : search_for_run(log, pass);
        log->version += count > 0;
        pass->is_behind = count == RECORDS_AT_ONCE;
    } while (pass->is_behind && time_monotonic_ms() < deadline_ms);
    log->version += was_behind != pass->is_behind;
}

bool live_log_read(struct live_log *log)
{
    if (log->is_outdated)
        return false;
    const struct findings *findings = &log->main->overview->findings;
    uint64_t findings_before = findings->count + findings->unlisted;
    int64_t deadline_ms = time_monotonic_ms() + STEP_MS;
    advance(log, log->main, deadline_ms);
    log->version += findings->count + findings->unlisted != findings_before;
    for (size_t i = 0; i < COUNT_OF(log->for_runs) && log->for_runs[i]; i++)
        advance(log, log->for_runs[i], deadline_ms);
    return log->main->is_behind || live_log_is_searching(log);
}

void live_log_check(struct live_log *log)
{
    log->problem.text[0] = '\0';
    if (!keep_current(log))
        return;
    reader_refresh(&log->main->reader);
    for (size_t i = 0; i < COUNT_OF(log->for_runs) && log->for_runs[i]; i++)
        reader_refresh(&log->for_runs[i]->reader);
    if (reader_check(&log->main->reader, &log->problem) && log->main->watch.failed)
        error_set(&log->problem, "there are too many files to watch them all for edits");
}

struct activity *live_log_find_run(struct live_log *log, struct span id)
{
    const struct run *run = runs_find(&log->main->overview->runs, id);
    struct activity *kept = overview_find_detail(log->main->overview, id);
    if (!run || !run->selected || kept || log->main->watch.has_stream)
        return run ? kept : NULL;
    for (size_t i = 0; i < COUNT_OF(log->for_runs) && log->for_runs[i]; i++)
        if (span_equals(id, log->for_runs[i]->run))
            return log->for_runs[i]->is_behind ? NULL : log->for_runs[i]->activity;
    struct log_pass *pass = begin_pass(log, id, &(struct error){0});
    if (!pass)
        return NULL;
    free_pass(&log->for_runs[COUNT_OF(log->for_runs) - 1]);
    for (size_t i = COUNT_OF(log->for_runs) - 1; i > 0; i--)
        log->for_runs[i] = log->for_runs[i - 1];
    log->for_runs[0] = pass;
    return NULL;
}

bool live_log_is_searching(const struct live_log *log)
{
    bool is_searching = false;
    for (size_t i = 0; i < COUNT_OF(log->for_runs); i++)
        is_searching |= log->for_runs[i] && log->for_runs[i]->is_behind;
    return is_searching && !log->is_outdated;
}

json_t *live_log_describe(const struct live_log *log)
{
    char problem[sizeof log->problem.text];
    text_escape(problem, sizeof problem, log->problem.text, strlen(log->problem.text));
    return json_pack("{s:I,s:b,s:b,s:O,s:s*}", "version", (json_int_t)log->version, "reading",
                     log->main->is_behind && !log->is_outdated, "searching",
                     live_log_is_searching(log), "changes", log->changes, "problem",
                     problem[0] ? problem : NULL);
}

void live_log_clear(struct live_log *log)
{
    forget_runs(log);
    free_pass(&log->main);
    strings_clear(&log->jail_logs);
    json_decref(log->changes);
}
