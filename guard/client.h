/* The file guard, as seen from the supervisor. The calls come in this order. */
#pragma once

#include "audit/audit.h"
#include "guard/protocol.h"
#include "jail/confinement.h"

/* A zeroed one has not started. */
struct guard {
    pid_t pid;
    int orders; /* readable between two orders only if the guard has died */
    int events, requests, reports;
    struct unlisted_calls calls; /* for confine_supervisor, which takes them */
    struct audit *audit;
    const struct strings *secrets; /* to mask in arguments; NULL unless those are recorded */
    pthread_t recorder;
    bool has_plan, is_recording, is_ready;
};

MUST_USE bool guard_start(struct guard *guard, struct error *err);

/* From here on, this process asks the guard for the files that it cannot open itself. */
MUST_USE bool guard_instruct(struct guard *guard, struct guard_plan *plan, struct error *err);

/* Starts the thread that puts the guard's events, and unlisted calls of both processes, in the log.
 */
MUST_USE bool guard_start_recording(struct guard *guard, struct audit *audit, struct error *err);

/* Waits until it is ready. `unconfined` gets a text if it could not confine itself. */
MUST_USE bool guard_await(struct guard *guard, struct error *unconfined, struct error *err);

/* Just before the launch. */
MUST_USE bool guard_watch(struct guard *guard, struct write_notify_handles handles,
                          struct error *err);

enum guard_outcome {
    GUARD_FINISHED,
    GUARD_INCOMPLETE, /* something that could run is still in place, and the user has been told */
    GUARD_LOST,
};

/* Once the jail is empty: waits for the sweep. The guard still answers requests after it. */
enum guard_outcome guard_finish(struct guard *guard, bool was_launched);

/* Before the log's last record. */
void guard_stop_recording(struct guard *guard);

/* Waits for its end. */
void guard_close(struct guard *guard);
