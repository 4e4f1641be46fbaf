/* Takes every privilege from the calling thread and all that it starts, for good. */
#pragma once

#include "files/view.h"

/*
 * Everything but the capabilities that the thread has now, so that it can pass some to another, and
 * user namespaces and the calls of refused_calls.h. For those, every thread must go on to
 * confine_report_calls, confine_forbid_namespaces or confine_unreported_thread.
 */
MUST_USE bool confine_self(const struct view *view, bool has_terminal, bool allows_namespaces,
                           struct error *err);

MUST_USE bool confine_drop_capabilities(struct error *err);

/* None is left, and none is in the bounding set. */
bool confine_has_no_capabilities(void);

/* Only the seccomp filter. Failure leaves errno set. */
MUST_USE bool confine_calls(void);

/* The part of that which a process needs once it has a terminal. Failure leaves errno set. */
MUST_USE bool confine_for_terminal(void);

/*
 * Makes calls that change files or make a user namespace, and perhaps those of socket_guard.h, wait
 * for the listener that this returns; -1 with errno if none.
 */
MUST_USE int confine_report_calls(bool with_sockets);

/* Where there is no listener to refuse them. Failure leaves errno set. */
MUST_USE bool confine_forbid_namespaces(void);

enum reported_files {
    REPORT_WRITES,
    REPORT_READS_AND_WRITES, /* for --record reads */
    REPORT_NO_FILES,         /* for --no-watch */
};

/* Before confine_report_calls. */
void confine_choose_reported_files(enum reported_files which);

/* For a thread of init that the listener must not hear. It may mount if the workload may. */
MUST_USE bool confine_unreported_thread(void);
