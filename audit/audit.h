/*
 * The audit log of one run. Each record is one append, so runs that share a file never mix their
 * lines, and it is in the file when audit_record returns.
 */
#pragma once

#include "audit/summary.h"
#include "base/path.h"

#include <pthread.h>

struct audit {
    pthread_mutex_t lock; /* audit_record may be called from any thread */
    int everything;
    int denials; /* -1 when the user named the file */
    bool failing;
    char run[17];
    char path[PATH_MAX];
    struct summary summary;
};

/* Opens `file`, or if that is NULL, audit.log and violations.log in `folder`. */
MUST_USE bool audit_open(struct audit *audit, const char *folder, const char *file,
                         struct error *err);

/* False if the record could not be written; the user has then been told. */
bool audit_record(struct audit *audit, const struct event *event);

/* Whether the last record could not be written. */
bool audit_is_failing(struct audit *audit);

/* A copy of the summary, of which only the counts may be used. */
struct summary audit_counts(struct audit *audit);

void audit_close(struct audit *audit);
