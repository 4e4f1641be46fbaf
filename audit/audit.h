/*
 * The audit log of one run. Each append is of whole records, so runs that share a file never mix
 * their lines. A record is in the file when audit_record returns, unless it is folded into a count.
 */
#pragma once

#include "audit/fold.h"
#include "audit/hash_chain.h"
#include "audit/logfile.h"
#include "audit/programs.h"
#include "audit/queue.h"
#include "audit/recorder.h"
#include "audit/summary.h"

#include <pthread.h>

/* Hears of each event before it is folded, under the log's lock and on any thread. */
struct audit_observer {
    void (*observe)(void *context, const struct event *event);
    void *context;
    struct audit_observer *next;
};

/* A delegated run. Its records go into the same files, with an id and a chain of their own. */
struct audit_inner_run {
    struct event_origin origin;
    uint64_t sequence;
    struct chain_hash link;
    ino_t file; /* of its last record */
    struct audit_inner_run *next;
};

struct audit {
    pthread_mutex_t lock; /* audit_record may be called from any thread */
    struct logfile everything;
    struct logfile denials; /* not open when the user named the file */
    char run[17];
    uint64_t sequence;
    struct chain_hash link;
    struct buffer identity; /* the fields that identify the run in each file */
    bool needs_continue_record;
    uint64_t rotations;
    struct record_queue queue;
    struct folds folds;
    struct programs programs;
    uint64_t progress_budget; /* bytes */
    bool failing;
    uint64_t lost;
    struct summary summary;
    struct audit_observer *observers;
    struct audit_inner_run *inner_runs;
};

/* Opens `file`, or if that is NULL, audit.log and violations.log in `folder`. */
MUST_USE bool audit_open(struct audit *audit, const char *folder, const char *file,
                         struct retention retention, struct error *err);

/*
 * Writes the first record, with the run's number. `identity` and `policy` are more fields, each
 * with a comma before it; the first are repeated after a rotation.
 */
MUST_USE bool audit_start(struct audit *audit, const struct event *start, struct span identity,
                          struct span policy);

/* False if the record could not be written; the user has then been told. */
bool audit_record(struct audit *audit, const struct event *event);

/*
 * For an allowed connection's records, which may wait for audit_flush to share an append. No later
 * record overtakes one. `is_written`, unless it is NULL, must last until audit_flush has returned,
 * and then holds what audit_record would have returned.
 */
void audit_record_soon(struct audit *audit, const struct event *given, bool *is_written);
void audit_flush(struct audit *audit);

/*
 * Set `run->origin`, and zero the rest. From the start to the end, events that name the run go into
 * its chain. Later ones, and counts of folded ones, go into the log's own.
 */
MUST_USE bool audit_start_inner_run(struct audit *audit, struct audit_inner_run *run,
                                    const struct event *start);
void audit_end_inner_run(struct audit *audit, struct audit_inner_run *run, const struct event *end);

void audit_add_observer(struct audit *audit, struct audit_observer *observer);
void audit_remove_observer(struct audit *audit, const struct audit_observer *observer);

/* Its events go to audit_record. */
struct recorder audit_recorder(struct audit *audit);

/* Call now and then, so that a killed run loses few of the denials that were only counted. */
void audit_write_counts(struct audit *audit);

/* Writes the counts that are still open, and the last record, unless there is no other. */
void audit_end(struct audit *audit, const struct event *end);

/* Whether the log still cannot be written. */
bool audit_is_failing(struct audit *audit);

/* A copy of the summary, of which only the counts may be used. */
struct summary audit_counts(struct audit *audit);

void audit_close(struct audit *audit);
