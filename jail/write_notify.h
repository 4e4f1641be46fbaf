/*
 * In the file guard: hears of each call of the workload that would change a file, to log those that
 * are denied, to refuse protected names that do not exist yet, and to hold files. It is no barrier:
 * a path can change after it was read.
 */
#pragma once

#include "files/held/run.h"
#include "files/layer/run_layers.h"
#include "files/violations.h"

/* What the back end's jail_await has collected for this; -1 where there is none. */
struct write_notify_handles {
    int fds[7];
    int name_events;       /* for files/sweep/absent_names.h */
    int command_questions; /* from the guard's plan instead */
};

#define WRITE_NOTIFY_NO_HANDLES \
    ((struct write_notify_handles){{-1, -1, -1, -1, -1, -1, -1}, -1, -1})

/* Takes over the handles, and starts a thread if the back end can report such calls. */
MUST_USE bool write_notify_start(struct write_notify_handles handles, struct violations *violations,
                                 struct held_run *held, struct error *err);

/* Whether there is such a thread. Under --no-watch it hears of programs, but of no write. */
bool write_notify_is_running(void);

/* Once the jail is gone. */
enum written write_notify_finish(void);
