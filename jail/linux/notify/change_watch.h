/*
 * In the file guard: finds out what the calls that were let through have done. A listener is never
 * told a call's result, so this compares the file before the call with the file right after it.
 * What happens to the file later, perhaps by the user's hand, is not the run's.
 */
#pragma once

#include "audit/changes.h"
#include "files/held/run.h"
#include "jail/linux/notify/call_paths.h"
#include "jail/linux/notify/change_authors.h"

TAILQ_HEAD(watched_calls, watched_call);

/* For one thread. Must not move. */
struct change_watch {
    const struct violations *violations;
    const struct file_plan *files;
    const struct held_run *held; /* or NULL */
    int root;                    /* of the jail; borrowed */
    int mounts; /* its namespace, so that a last look finds the mounts still there */
    struct changes changes;
    struct watched_calls running; /* perhaps not carried out yet */
    struct watched_calls opened;  /* files that may be open for writing, and have not changed yet */
    struct watched_calls made;    /* have returned, and were to make a file that was not there */
    size_t made_count;
    struct change_authors authors;
    int64_t due_ms, earliest_ms, pause_ms; /* of the next look */
};

void change_watch_begin(struct change_watch *watch, const struct violations *violations, int root,
                        const struct held_run *held);

/* For every reported call, before anything is done about it. */
void change_watch_hear(struct change_watch *watch, const struct seccomp_notif *request);

/* Before a call goes ahead, or is carried out by the guard. */
void change_watch_expect(struct change_watch *watch, const struct reported_call *reported,
                         const struct call_path found[2]);

/* The guard has removed or renamed a held file for that call. The jail may still see an empty one.
 */
void change_watch_note_removal(struct change_watch *watch, const struct seccomp_notif *request);

/* Does what is due. Returns when that is next the case, or INT64_MAX. */
int64_t change_watch_catch_up(struct change_watch *watch, int64_t now_ms);

/* Writes the changes of the `exec` call or delegated run that the thread belongs to. */
void change_watch_end_call(struct change_watch *watch, unsigned thread);

/* Once the jail is empty. */
void change_watch_finish(struct change_watch *watch);
