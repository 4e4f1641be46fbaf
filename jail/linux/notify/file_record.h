/*
 * In the file guard: the records of changes and reads. There is one for the process, and all calls
 * but the first come from the thread that reads the listeners.
 */
#pragma once

#include "files/held/run.h"
#include "files/narrowed.h"
#include "jail/linux/notify/call_paths.h"

/* `root` is the jail's, and is borrowed. `held` may be NULL. */
void file_record_begin(const struct violations *violations, int root, const struct held_run *held);

/* For every reported call, before anything is done about it. True if it has been answered. */
MUST_USE bool file_record_hear(int listener, const struct seccomp_notif *request);

/* For each of writing_calls.h. True if it was reported only to be logged, and can go ahead. */
MUST_USE bool file_record_only_reads(const struct reported_call *reported,
                                     const struct narrowed *narrowed);

/* Before such a call goes ahead, or is carried out by the guard. */
void file_record_expect(const struct reported_call *reported, const struct call_path found[2]);

/* After the guard has carried out a call on a held file. */
void file_record_note_done(const struct reported_call *reported);

/* Does what is due. Shortens a timeout for poll to when that is next the case. */
int file_record_catch_up(int timeout_ms);

/* Once the jail is empty. */
void file_record_finish(void);
