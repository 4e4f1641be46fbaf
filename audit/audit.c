#include "audit/audit.h"

#include "audit/last_run.h"
#include "audit/line.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static bool open_in_folder(struct audit *audit, const char *folder, struct retention retention,
                           struct error *err)
{
    char everything[PATH_MAX];
    char denials[PATH_MAX];
    if (!path_join(everything, folder, "audit.log") ||
        !path_join(denials, folder, "violations.log"))
        return fail_errno(err, "cannot open the audit log in %s", folder);
    return (path_make_folders(folder, 0700, err) &&
            logfile_open(&audit->everything, everything, retention, err) &&
            logfile_open(&audit->denials, denials, retention, err)) ||
           fail_advising(err, "Set SANDY_HOME to a writable folder.");
}

/* At least one full file is kept, so half of one cannot push anything of the same run out. */
static void renew_budget(struct audit *audit)
{
    audit->folds.budget = audit->everything.retention.most_bytes / 2;
    audit->progress_budget = audit->everything.retention.most_bytes / QUOTA_PARTS_OF_LOG;
}

bool audit_open(struct audit *audit, const char *folder, const char *file,
                struct retention retention, struct error *err)
{
    const struct logfile closed = {.fd = -1, .folder = -1};
    *audit =
        (struct audit){.lock = PTHREAD_MUTEX_INITIALIZER, .everything = closed, .denials = closed};
    uint8_t id[sizeof audit->run / 2];
    if (getentropy(id, sizeof id) < 0)
        return fail_errno(err, "cannot make an id for the run");
    text_hex(audit->run, id, sizeof id);
    if (file ? logfile_open(&audit->everything, file, retention, err)
             : open_in_folder(audit, folder, retention, err)) {
        renew_budget(audit);
        return true;
    }
    audit_close(audit);
    return false;
}

static bool copy_denial(struct logfile *log, struct span line)
{
    return logfile_make_ready(log) && logfile_append(log, line);
}

/* The chain moves on only past what is in the file. */
static bool append_to(struct audit *audit, struct audit_inner_run *inner,
                      const struct buffer *fields, bool is_denial)
{
    uint64_t *sequence = inner ? &inner->sequence : &audit->sequence;
    struct chain_hash *link = inner ? &inner->link : &audit->link;
    AUTO_BUFFER struct buffer line = {0};
    line_start(inner ? inner->origin.run : audit->run, &line);
    struct chain_hash next = line_end(&line, 0, fields, *sequence + 1, link);
    errno = ENOMEM;
    if (line.failed || fields->failed || !logfile_append(&audit->everything, buffer_span(&line)))
        return false;
    ++*sequence;
    *link = next;
    if (is_denial && audit->denials.fd >= 0 && !copy_denial(&audit->denials, buffer_span(&line)) &&
        !audit->denials.has_complained) {
        audit->denials.has_complained = true;
        notice("cannot write %s: %s", audit->denials.path, strerror(errno));
    }
    return true;
}

static bool append(struct audit *audit, const struct buffer *fields, bool is_denial)
{
    return append_to(audit, NULL, fields, is_denial);
}

/* So that each file can be read and verified without the ones before it. */
static bool write_continue_record(struct audit *audit)
{
    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(&(struct event){.kind = EVENT_RUN, .op = "continue"}, &fields);
    buffer_add_span(&fields, buffer_span(&audit->identity));
    struct last_run last;
    last_run_find_latest(audit->everything.path, &last);
    json_add_number(&fields, "latest", last.latest);
    json_add_text(&fields, "prev", audit->link.hash);
    audit->needs_continue_record = !append(audit, &fields, false);
    return !audit->needs_continue_record;
}

static bool report_loss(struct audit *audit)
{
    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(&(struct event){.kind = EVENT_RUN,
                                        .verdict = VERDICT_ERROR,
                                        .op = "lost",
                                        .reason = "audit-failed",
                                        .count = audit->lost},
                        &fields);
    audit->lost = append(audit, &fields, false) ? 0 : audit->lost;
    return !audit->lost;
}

static bool prepare_file(struct audit *audit)
{
    struct logfile *log = &audit->everything;
    enum logfile_state state = logfile_check(log);
    /* A `continue` record names the latest run, so none may start meanwhile. */
    if (state == LOGFILE_OUTDATED || (state == LOGFILE_READY && audit->needs_continue_record)) {
        ino_t before = log->inode;
        logfile_lock(log);
        bool is_renewed = state == LOGFILE_READY || logfile_renew(log);
        audit->needs_continue_record |= is_renewed && log->inode != before;
        is_renewed = is_renewed && (!audit->needs_continue_record || write_continue_record(audit));
        logfile_unlock(log);
        state = is_renewed ? LOGFILE_READY : LOGFILE_BROKEN;
        /* Denials alone cause one rotation at most, so a second one is due to other records. */
        if (log->inode != before && ++audit->rotations > 1)
            renew_budget(audit);
    }
    return state == LOGFILE_READY && (!audit->lost || report_loss(audit));
}

static bool note_outcome(struct audit *audit, bool written)
{
    if (!written && !audit->failing)
        notice("cannot write the audit log %s: %s\n  Nothing new is let through until that works.",
               audit->everything.path, strerror(errno));
    audit->failing = !written;
    return written;
}

static void write_queue(struct audit *audit)
{
    struct record_queue *queue = &audit->queue;
    if (!queue->count)
        return;
    size_t written = prepare_file(audit) ? queue_append(queue, &audit->everything, audit->run,
                                                        &audit->sequence, &audit->link)
                                         : 0;
    note_outcome(audit, written == queue->count);
    audit->lost += queue->count - written;
    queue_settle(queue, written);
}

/* Before each record that is not queued. */
static bool make_ready(struct audit *audit)
{
    write_queue(audit);
    return prepare_file(audit);
}

static struct audit_inner_run **find_inner_run(struct audit *audit, const char *id)
{
    struct audit_inner_run **link = &audit->inner_runs;
    while (*link && (!id || strcmp((*link)->origin.run, id) != 0))
        link = &(*link)->next;
    return link;
}

static bool continue_inner_run(struct audit *audit, struct audit_inner_run *run)
{
    AUTO_BUFFER struct buffer fields = {0};
    if (run->sequence && run->file != audit->everything.inode) {
        event_format_fields(
            &(struct event){.kind = EVENT_RUN, .op = "continue", .within = run->origin.within},
            &fields);
        json_add_text(&fields, "prev", run->link.hash);
        if (!append_to(audit, run, &fields, false))
            return false;
    }
    run->file = audit->everything.inode;
    return true;
}

static bool write_event(struct audit *audit, const struct event *event)
{
    struct audit_inner_run *inner = *find_inner_run(audit, event->run);
    struct event shown = *event;
    shown.within = inner ? inner->origin.within : NULL;
    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(&shown, &fields);
    return note_outcome(audit, make_ready(audit) && (!inner || continue_inner_run(audit, inner)) &&
                                   append_to(audit, inner, &fields, event_is_denial(event)));
}

/* For the table of programs, which is used under the lock. */
static void write_program(void *context, const struct event *event)
{
    struct audit *audit = context;
    audit->lost += !write_event(audit, event);
}

/* The records of the programs that led to it come first. */
static bool write_with_chain(struct audit *audit, const struct event *event)
{
    if (event->chain)
        programs_list_chain(&audit->programs, programs_behind(&audit->programs, event));
    return write_event(audit, event);
}

static bool write_count(struct audit *audit, struct fold *fold)
{
    AUTO_BUFFER struct buffer fields = {0};
    buffer_add_text(&fields, fold->fields);
    json_add_number(&fields, "count", fold->unwritten);
    bool written =
        note_outcome(audit, make_ready(audit) && append(audit, &fields, fold->is_denial));
    fold->unwritten = written ? 0 : fold->unwritten;
    return written;
}

bool audit_start(struct audit *audit, const struct event *start, struct span identity,
                 struct span policy)
{
    struct logfile *log = &audit->everything;
    programs_begin(&audit->programs, (struct recorder){.record = write_program, .context = audit},
                   log->retention.most_bytes, start->path);
    logfile_lock(log);
    enum logfile_state state = logfile_check(log);
    bool is_ready = state == LOGFILE_OUTDATED ? logfile_renew(log) : state == LOGFILE_READY;
    struct last_run last = {0};
    if (log->is_file)
        last_run_find_latest(log->path, &last);
    json_add_number(&audit->identity, "number", last.latest + 1);
    buffer_add_span(&audit->identity, identity);

    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(start, &fields);
    buffer_add_span(&fields, buffer_span(&audit->identity));
    buffer_add_text(&fields, last.is_rotated ? ",\"rotated\":true" : "");
    buffer_add_span(&fields, policy);
    bool written =
        note_outcome(audit, is_ready && !audit->identity.failed && append(audit, &fields, false));
    logfile_unlock(log);
    return written;
}

/* What could not be written stays in its fold's count, so a denial is late but never lost. */
static bool record_folding(struct audit *audit, const struct event *event)
{
    struct fold *fold;
    enum fold_action action = folds_add(&audit->folds, event, &fold);
    if (action != FOLD_WRITE_EVENT)
        return action == FOLD_NOTHING ? !audit->failing : write_count(audit, fold);
    bool written = write_with_chain(audit, event);
    if (fold && written)
        fold->unwritten -= LARGER(event->count, 1);
    audit->lost += !fold && !written;
    return written;
}

/* What is left out here is still in the connection's last record. */
static bool record_progress(struct audit *audit, const struct event *event)
{
    uint64_t size = quota_size_of(event);
    if (size > audit->progress_budget)
        return false;
    audit->progress_budget -= size;
    return write_event(audit, event);
}

/* Where a connection begins, and for whatever was refused. */
static bool needs_chain(const struct event *event)
{
    return event->kind != EVENT_RUN && event->pid && !event->chain &&
           (event->verdict == VERDICT_ALLOW ? event->kind == EVENT_NET && !event->ms.present
                                            : event->verdict != VERDICT_NONE);
}

/* Gives it its chain, and tells the summary and the observers. */
static void take_in(struct audit *audit, struct event *event, char chain[CHAIN_TEXT_SIZE])
{
    const struct program *last =
        needs_chain(event) ? programs_behind(&audit->programs, event) : NULL;
    if (last)
        event->chain = programs_describe_chain(&audit->programs, last, chain);
    summary_add(&audit->summary, event);
    for (struct audit_observer *each = audit->observers; each; each = each->next)
        each->observe(each->context, event);
}

static bool record_locked(struct audit *audit, const struct event *event)
{
    if (event->kind == EVENT_PROGRESS)
        return record_progress(audit, event);
    if (event->kind == EVENT_EXEC && event->verdict == VERDICT_ALLOW) {
        programs_add(&audit->programs, event);
        return !audit->failing;
    }
    bool may_flood =
        (event_is_denial(event) || event->verdict == VERDICT_ERROR) && !event->is_announced;
    bool written = may_flood ? record_folding(audit, event) : write_with_chain(audit, event);
    audit->lost += !may_flood && !written;
    return written;
}

bool audit_record(struct audit *audit, const struct event *given)
{
    char chain[CHAIN_TEXT_SIZE];
    struct event event = *given;
    pthread_mutex_lock(&audit->lock);
    take_in(audit, &event, chain);
    bool written = record_locked(audit, &event);
    pthread_mutex_unlock(&audit->lock);
    return written;
}

static void add_to_queue(struct audit *audit, const struct event *event, bool *is_written)
{
    if (event->chain)
        programs_list_chain(&audit->programs, programs_behind(&audit->programs, event));
    queue_add(&audit->queue, event, is_written);
    if (queue_is_due(&audit->queue, &audit->everything))
        write_queue(audit);
}

/* A pipe keeps only short writes whole, and a delegated run has a chain of its own. */
void audit_record_soon(struct audit *audit, const struct event *given, bool *is_written)
{
    char chain[CHAIN_TEXT_SIZE];
    struct event event = *given;
    pthread_mutex_lock(&audit->lock);
    take_in(audit, &event, chain);
    if (audit->everything.is_file && !*find_inner_run(audit, event.run)) {
        event.within = NULL;
        add_to_queue(audit, &event, is_written);
    } else {
        bool written = record_locked(audit, &event);
        if (is_written)
            *is_written = written;
    }
    pthread_mutex_unlock(&audit->lock);
}

void audit_flush(struct audit *audit)
{
    pthread_mutex_lock(&audit->lock);
    write_queue(audit);
    pthread_mutex_unlock(&audit->lock);
}

/* The record in the log's own chain shows that the other chain must be there. */
bool audit_start_inner_run(struct audit *audit, struct audit_inner_run *run,
                           const struct event *start)
{
    struct event first = *start;
    event_set_origin(&first, &run->origin);
    pthread_mutex_lock(&audit->lock);
    run->next = audit->inner_runs;
    audit->inner_runs = run;
    bool written = write_event(audit, &(struct event){.kind = EVENT_RUN,
                                                      .op = "delegate",
                                                      .detail = run->origin.run,
                                                      .call = first.call}) &&
                   write_event(audit, &first);
    if (!written)
        audit->inner_runs = run->next;
    pthread_mutex_unlock(&audit->lock);
    return written;
}

void audit_end_inner_run(struct audit *audit, struct audit_inner_run *run, const struct event *end)
{
    struct event last = *end;
    event_set_origin(&last, &run->origin);
    pthread_mutex_lock(&audit->lock);
    audit->lost += !write_event(audit, &last);
    *find_inner_run(audit, run->origin.run) = run->next;
    pthread_mutex_unlock(&audit->lock);
}

void audit_add_observer(struct audit *audit, struct audit_observer *observer)
{
    pthread_mutex_lock(&audit->lock);
    observer->next = audit->observers;
    audit->observers = observer;
    pthread_mutex_unlock(&audit->lock);
}

void audit_remove_observer(struct audit *audit, const struct audit_observer *observer)
{
    pthread_mutex_lock(&audit->lock);
    struct audit_observer **link = &audit->observers;
    while (*link && *link != observer)
        link = &(*link)->next;
    if (*link)
        *link = observer->next;
    pthread_mutex_unlock(&audit->lock);
}

static void record_in(void *audit, const struct event *event)
{
    audit_record(audit, event);
}

struct recorder audit_recorder(struct audit *audit)
{
    return (struct recorder){record_in, audit, audit->run, audit->everything.path};
}

void audit_write_counts(struct audit *audit)
{
    pthread_mutex_lock(&audit->lock);
    for (struct fold *fold = audit->folds.first; fold && !audit->failing; fold = fold->next)
        if (fold->unwritten && folds_spend(&audit->folds, strlen(fold->fields)))
            write_count(audit, fold);
    programs_write_counts(&audit->programs, false);
    pthread_mutex_unlock(&audit->lock);
}

void audit_end(struct audit *audit, const struct event *end)
{
    pthread_mutex_lock(&audit->lock);
    for (struct fold *fold = audit->folds.first; fold; fold = fold->next)
        if (fold->unwritten && !write_count(audit, fold))
            audit->lost++;
    programs_write_counts(&audit->programs, true);
    if (audit->sequence)
        write_event(audit, end);
    pthread_mutex_unlock(&audit->lock);
}

bool audit_is_failing(struct audit *audit)
{
    pthread_mutex_lock(&audit->lock);
    bool failing = audit->failing && !(audit->lost && note_outcome(audit, make_ready(audit)));
    pthread_mutex_unlock(&audit->lock);
    return failing;
}

struct summary audit_counts(struct audit *audit)
{
    pthread_mutex_lock(&audit->lock);
    struct summary counts = audit->summary;
    pthread_mutex_unlock(&audit->lock);
    return counts;
}

void audit_close(struct audit *audit)
{
    logfile_close(&audit->everything);
    logfile_close(&audit->denials);
    buffer_clear(&audit->identity);
    folds_clear(&audit->folds);
    programs_clear(&audit->programs);
    summary_clear(&audit->summary);
}
