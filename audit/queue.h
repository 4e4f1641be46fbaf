/* Records that wait to share one append. */
#pragma once

#include "audit/event.h"
#include "audit/hash_chain.h"
#include "audit/logfile.h"

/* A zeroed one is empty. */
struct record_queue {
    struct queued_record {
        struct buffer fields;
        bool *is_written; /* or NULL */
    } records[32];
    size_t count;
    uint64_t bytes; /* about what they will take in the file */
};

/* It must not be due. */
void queue_add(struct record_queue *queue, const struct event *event, bool *is_written);

/* Whether it is full, or would fill the file, whose rotation must not come late. */
bool queue_is_due(const struct record_queue *queue, const struct logfile *log);

/* Returns how many are in the file, and moves the chain past those. If not all, errno says why. */
size_t queue_append(const struct record_queue *queue, struct logfile *log, const char *run,
                    uint64_t *sequence, struct chain_hash *link);

/* Empties it, and reports the first `written` as written. */
void queue_settle(struct record_queue *queue, size_t written);
