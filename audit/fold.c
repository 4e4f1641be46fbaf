#include "audit/fold.h"

#include "base/error.h"

#include <string.h>

enum {
    WRITTEN_IN_FULL = 20,
    MOST_FOLDS = 10000,
    RECORD_OVERHEAD = 160, /* the fields that every record has */
};

bool folds_spend(struct folds *folds, size_t length)
{
    bool can_afford = folds->budget >= length + RECORD_OVERHEAD;
    folds->budget -= can_afford ? length + RECORD_OVERHEAD : 0;
    return can_afford;
}

static struct fold *add_fold(struct folds *folds, const struct event *event, struct span fields)
{
    struct fold *fold = calloc(1, sizeof *fold + fields.length + 1);
    if (!fold || !map_add(&folds->by_fields, fields, fold)) {
        free(fold);
        return NULL;
    }
    memcpy(fold->fields, fields.data, fields.length);
    fold->is_denial = event_is_denial(event);
    fold->next = folds->first;
    return folds->first = fold;
}

/* There are few kinds and reasons, so these folds need no budget. */
static struct fold *overflow_fold(struct folds *folds, const struct event *event)
{
    struct event rest = {.kind = event->kind,
                         .verdict = event->verdict,
                         .reason = event->reason,
                         .detail = "too many different ones to list"};
    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(&rest, &fields);
    if (!folds->has_overflowed)
        notice("there are too many different denials; the audit log only counts further ones");
    folds->has_overflowed = true;
    struct fold *fold = map_get(&folds->by_fields, buffer_span(&fields));
    return fold || fields.failed ? fold : add_fold(folds, event, buffer_span(&fields));
}

static size_t subject_of(const struct event *event)
{
    return event->kind == EVENT_FILE   ? 1
           : event->kind == EVENT_READ ? 2
           : event->kind == EVENT_EXEC ? 3
                                       : 0;
}

/* So that a second script that calls the same host is named, however often the first has. */
static bool has_new_chain(struct fold *fold, const struct event *event)
{
    uint32_t hash = event->chain ? (uint32_t)map_hash(span_of(event->chain)) | 1 : 0;
    for (size_t i = 0; hash && i < COUNT_OF(fold->chains) && fold->chains[i] != hash; i++)
        if (!fold->chains[i])
            return (fold->chains[i] = hash);
    return false;
}

enum fold_action folds_add(struct folds *folds, const struct event *event, struct fold **found)
{
    struct event alike = *event;
    alike.pid = alike.ppid = 0;
    alike.chain = NULL;
    alike.count = 0;
    alike.within = NULL;
    AUTO_BUFFER struct buffer text = {0};
    event_format_fields(&alike, &text);
    struct span fields = buffer_span(&text);
    size_t full_length = fields.length + (event->chain ? strlen(event->chain) : 0);
    struct fold *fold = map_get(&folds->by_fields, fields);
    size_t *listed = &folds->listed[subject_of(event)][event_is_denial(event)];
    /* A new kind pays for its first record, and for its last count. */
    bool is_new = !fold && !text.failed && *listed < MOST_FOLDS &&
                  folds_spend(folds, fields.length + full_length + RECORD_OVERHEAD);
    *listed += is_new;
    bool is_listed = fold || is_new;
    if (!fold)
        fold = is_new ? add_fold(folds, event, fields) : overflow_fold(folds, event);
    if (!(*found = fold))
        return FOLD_WRITE_EVENT;
    fold->seen++;
    fold->unwritten += LARGER(event->count, 1);
    bool deserves_record = has_new_chain(fold, event) || fold->seen <= WRITTEN_IN_FULL;
    if (is_new || (is_listed && deserves_record && folds_spend(folds, full_length)))
        return FOLD_WRITE_EVENT;
    if (fold->seen < fold->next_report || (is_listed && !folds_spend(folds, fields.length)))
        return FOLD_NOTHING;
    fold->next_report = 2 * fold->seen;
    return FOLD_WRITE_COUNT;
}

void folds_clear(struct folds *folds)
{
    map_clear(&folds->by_fields, free);
    folds->first = NULL;
}
