#include "review/read/reader.h"

#include "base/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_WARNINGS = 10,
    LONGEST_HOST = 1024,
};

/* A table shows HOST:PORT, so a glob with a port is taken too. */
static bool matches_with_port(const char *glob, const char *host, const struct record *record)
{
    char both[LONGEST_HOST + 24];
    return strchr(glob, ':') && !strchr(host, ':') &&
           text_format(both, sizeof both, "%s:%" PRIu64, host, record_number(record, FIELD_PORT)) &&
           !fnmatch(glob, both, 0);
}

static bool matches_host(const struct strings *globs, const struct record *record)
{
    char host[LONGEST_HOST];
    struct span written = record->of[FIELD_HOST];
    size_t length = SMALLER(written.length, sizeof host - 1);
    for (size_t i = 0; i < length; i++)
        host[i] = (char)tolower((unsigned char)written.data[i]);
    host[length] = '\0';
    for (size_t i = 0; length && i < globs->count; i++)
        if (!fnmatch(globs->items[i], host, 0) || matches_with_port(globs->items[i], host, record))
            return true;
    return false;
}

static bool matches_run(const struct query *query, const struct record *record)
{
    return !query->run[0] || span_starts_nocase(record->of[FIELD_RUN], query->run);
}

bool query_matches(const struct query *query, const struct record *record)
{
    bool has_kind = !query->kinds.count;
    for (size_t i = 0; !has_kind && i < query->kinds.count; i++)
        has_kind = span_equals(record->of[FIELD_KIND], query->kinds.items[i]);
    return has_kind &&
           (!query->only_denied || record->verdict == VERDICT_DENY ||
            record->verdict == VERDICT_WOULD_DENY) &&
           (!query->has_since || record->time_ms >= query->since_ms) &&
           (!query->has_until || record->time_ms <= query->until_ms) &&
           matches_run(query, record) && jail_filter_matches(&query->jail, record) &&
           (!query->hosts.count || matches_host(&query->hosts, record));
}

static struct source *find(const struct reader *reader, struct span name)
{
    for (size_t i = 0; i < reader->count; i++)
        if (span_equals(name, source_name(reader->logs[i].source)))
            return reader->logs[i].source;
    return NULL;
}

static bool adopt(struct reader *reader, struct source *source, struct error *err)
{
    if (reader->current)
        reader->current->next = NULL;
    reader->current = NULL;
    struct reader_log *logs = source ? array_grow(reader->logs, reader->count, sizeof *logs) : NULL;
    if (!logs) {
        source_free(source);
        return source && fail_memory(err);
    }
    reader->logs = logs;
    source_observe(source, reader->observer);
    logs[reader->count++] = (struct reader_log){.source = source, .reader = reader};
    return true;
}

bool reader_add_log(struct reader *reader, const char *path, struct error *err)
{
    return find(reader, span_of(path)) || adopt(reader, source_open(path, true, err), err);
}

bool reader_add_file(struct reader *reader, const char *path, struct error *err)
{
    struct span name = {path, 0};
    source_age_in_name(path, &name.length);
    struct source *known = find(reader, name);
    return known ? source_add_file(known, path, err)
                 : adopt(reader, source_open(path, false, err), err);
}

bool reader_add_projects(struct reader *reader, const char *folder, struct error *err)
{
    char path[PATH_MAX];
    if (folder != reader->projects)
        text_format(reader->projects, sizeof reader->projects, "%s", folder);
    AUTO_FOLDER DIR *projects = opendir(folder);
    if (!projects && errno != ENOENT)
        return fail_errno(err, "cannot read %s", folder);
    for (struct folder_entry entry; folder_next(projects, &entry);)
        if (entry.type == DT_DIR &&
            text_format(path, sizeof path, "%s/%s/audit.log", folder, entry.name) &&
            !reader_add_log(reader, path, err))
            return false;
    return true;
}

bool reader_has_files(const struct reader *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        if (source_has_files(reader->logs[i].source))
            return true;
    return false;
}

bool reader_choose_last_run(struct reader *reader)
{
    struct last_run latest = {0};
    for (size_t i = 0; i < reader->count; i++) {
        struct last_run last;
        source_find_last_run(reader->logs[i].source, &last);
        if (last.id[0] && (!latest.id[0] || last.time_ms >= latest.time_ms))
            latest = last;
    }
    text_format(reader->query.run, sizeof reader->query.run, "%s", latest.id);
    return latest.id[0];
}

bool reader_find_last_run_of_jail(struct reader *reader, char *run, size_t size)
{
    run[0] = '\0';
    reader->skipped = MOST_WARNINGS; /* the reader that follows will give them */
    for (const struct record *record; (record = reader_next_any(reader));)
        if (jail_filter_matches(&reader->query.jail, record) && !record->of[FIELD_WITHIN].length &&
            (!run[0] || record_is(record, FIELD_OP, "start")))
            record_text(record, FIELD_RUN, run, size);
    return run[0];
}

static void on_skip(void *owner, struct place place, bool has_hash)
{
    struct reader_log *log = owner;
    struct reader *reader = log->reader;
    if (reader->findings)
        verifier_note_skip(&log->verifier, place, has_hash);
    else if (++reader->skipped <= MOST_WARNINGS)
        notice("warning: %s:%" PRIu64 ": skipped a torn or foreign line%s", place.file, place.line,
               reader->skipped == MOST_WARNINGS ? "; more will be skipped without a word" : "");
}

const struct record *reader_next_any(struct reader *reader)
{
    if (reader->current)
        reader->current->next = NULL;
    struct reader_log *earliest = NULL;
    for (struct reader_log *log = reader->logs; log && log < reader->logs + reader->count; log++) {
        log->verifier.findings = reader->findings;
        if (!log->next && !log->is_spent)
            log->next =
                source_next(log->source, reader->follows, (struct skip_listener){on_skip, log});
        log->is_spent = !log->next;
        if (log->next && (!earliest || log->next->time_ms < earliest->next->time_ms))
            earliest = log;
    }
    reader->current = earliest;
    reader->has_seen_run =
        reader->has_seen_run || (earliest && matches_run(&reader->query, earliest->next));
    if (earliest)
        jail_filter_note(&reader->query.jail, earliest->next);
    if (earliest && reader->findings)
        verifier_check(&earliest->verifier, earliest->next, source_place(earliest->source));
    return earliest ? earliest->next : NULL;
}

const struct record *reader_next(struct reader *reader)
{
    const struct record *record;
    while ((record = reader_next_any(reader)) && !query_matches(&reader->query, record))
        continue;
    return record;
}

void reader_refresh(struct reader *reader)
{
    struct error err;
    if (reader->projects[0] && !reader_add_projects(reader, reader->projects, &err)) {
        notice("%s", err.text);
        reader->projects[0] = '\0';
    }
    for (size_t i = 0; i < reader->count; i++) {
        source_refresh(reader->logs[i].source);
        reader->logs[i].is_spent = false;
    }
}

bool reader_check(const struct reader *reader, struct error *err)
{
    for (size_t i = 0; i < reader->count; i++)
        if ((errno = source_error(reader->logs[i].source)))
            return fail_errno(err, "cannot read %s", source_name(reader->logs[i].source));
    const struct jail_filter *jail = &reader->query.jail;
    if (jail->failed)
        return fail_memory(err);
    /* An empty answer would read as "nothing happened". */
    if (jail->name[0] && !jail->runs.count && !reader->follows)
        return fail(err, "the log has no jail %s; `sandy-net log --runs` lists the names",
                    jail->name);
    return reader->has_seen_run || !reader->query.run[0] || reader->follows ||
           fail(err, "the log has no run %s", reader->query.run);
}

void reader_list_unfinished(const struct reader *reader, struct findings *findings)
{
    for (size_t i = 0; i < reader->count; i++)
        verifier_list_unfinished(&reader->logs[i].verifier, findings);
}

void reader_clear(struct reader *reader)
{
    for (size_t i = 0; i < reader->count; i++) {
        source_free(reader->logs[i].source);
        verifier_clear(&reader->logs[i].verifier);
    }
    free(reader->logs);
    strings_clear(&reader->query.hosts);
    strings_clear(&reader->query.kinds);
    jail_filter_clear(&reader->query.jail);
}
