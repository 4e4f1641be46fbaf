#include "jail/linux/notify/file_record.h"

#include "jail/linux/call_end.h"
#include "jail/linux/notified_call.h"
#include "jail/linux/notify/change_watch.h"
#include "jail/linux/notify/read_calls.h"

#include <errno.h>
#include <fcntl.h>

enum {
    COUNTS_INTERVAL_MS = 2000
};

static struct {
    struct record_scope scope;
    struct change_watch changes;
    struct read_calls reads;
    int64_t counts_due_ms;
} state;

void file_record_begin(const struct violations *violations, int root, const struct held_run *held)
{
    state.scope = violations->files->records;
    change_watch_begin(&state.changes, violations, root, held);
    read_calls_begin(&state.reads, violations);
}

bool file_record_hear(int listener, const struct seccomp_notif *request)
{
    change_watch_hear(&state.changes, request);
    if (!call_end_is_announced(&request->data))
        return false;
    if (state.scope.changes)
        change_watch_end_call(&state.changes, request->pid);
    notified_call_answer(listener, request->id, -EBADF);
    return true;
}

/* The flags of openat2 are in memory, so that call is reported and judged in any case. */
bool file_record_only_reads(const struct reported_call *reported, const struct narrowed *narrowed)
{
    if (!state.scope.reads || reported->call->kind != CALL_OPENS)
        return false;
    read_calls_hear(&state.reads, reported, narrowed);
    return reported->call->flags &&
           !(call_paths_open_request(reported).flags & (O_ACCMODE | O_CREAT | O_TRUNC));
}

void file_record_expect(const struct reported_call *reported, const struct call_path found[2])
{
    if (state.scope.changes)
        change_watch_expect(&state.changes, reported, found);
}

void file_record_note_done(const struct reported_call *reported)
{
    if (reported->call->kind == CALL_REMOVES || reported->call->kind == CALL_RENAMES)
        change_watch_note_removal(&state.changes, reported->request);
}

int file_record_catch_up(int timeout_ms)
{
    int64_t now = time_monotonic_ms();
    int64_t due = change_watch_catch_up(&state.changes, now);
    if (state.changes.changes.quota.has_counted || state.reads.quota.has_counted) {
        if (now >= state.counts_due_ms) {
            quota_write_counts(&state.changes.changes.quota, false);
            quota_write_counts(&state.reads.quota, false);
            state.counts_due_ms = now + COUNTS_INTERVAL_MS;
        }
        due = SMALLER(due, state.counts_due_ms);
    }
    if (due == INT64_MAX || (timeout_ms >= 0 && timeout_ms < due - now))
        return timeout_ms;
    return (int)LARGER(due - now, 0);
}

void file_record_finish(void)
{
    change_watch_finish(&state.changes);
    read_calls_finish(&state.reads);
}
