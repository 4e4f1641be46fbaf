/*
 * Keeps a flood of denials from filling the log. The first few of each kind are written; of the
 * rest, only how many there were. Once the budget is used up, new kinds are only counted too.
 */
#pragma once

#include "audit/event.h"
#include "base/map.h"

/* Denials that are the same but for time, process id and chain. */
struct fold {
    struct fold *next;
    uint64_t seen, unwritten, next_report;
    uint32_t chains[32]; /* hashes of those that have a record */
    bool is_denial;
    char fields[]; /* as event_format_fields writes them */
};

struct folds {
    struct map by_fields;
    struct fold *first;
    uint64_t budget;     /* bytes */
    size_t listed[4][2]; /* by what they are about, and by verdict: none hides the others */
    bool has_overflowed;
};

enum fold_action {
    FOLD_WRITE_EVENT,
    FOLD_WRITE_COUNT,
    FOLD_NOTHING,
};

/* Counts the event, as unwritten, in *found. That is NULL if memory ran out. */
enum fold_action folds_add(struct folds *folds, const struct event *event, struct fold **found);

/* Pays for one record with fields of that length, if the budget allows. */
bool folds_spend(struct folds *folds, size_t length);

void folds_clear(struct folds *folds);
