#include "review/page/overview.h"

#include <string.h>

enum {
    MOST_RUNS = 50000,
    MOST_DETAIL_BYTES = 24 << 20,
    RECENT_OF_A_RUN = 300,
};

struct overview *overview_new(struct reader *reader)
{
    struct overview *overview = calloc(1, sizeof *overview);
    if (!overview || !(overview->all = activity_new(false, OVERVIEW_RECENT))) {
        free(overview);
        return NULL;
    }
    overview->reader = reader;
    overview->runs.most = MOST_RUNS;
    TAILQ_INIT(&overview->details);
    reader->findings = &overview->findings;
    return overview;
}

static void free_detail(void *value)
{
    struct run_detail *detail = value;
    activity_free(detail->activity);
    free(detail);
}

static struct run_detail *begin_detail(struct overview *overview, struct span id)
{
    struct run_detail *detail = calloc(1, sizeof *detail + id.length + 1);
    if (!detail || !(detail->activity = activity_new(true, RECENT_OF_A_RUN)) ||
        !map_add(&overview->details_by_id, id, detail)) {
        if (detail)
            free_detail(detail);
        overview->failed = true;
        return NULL;
    }
    memcpy(detail->id, id.data, id.length);
    TAILQ_INSERT_TAIL(&overview->details, detail, link);
    overview->detail_bytes += activity_bytes(detail->activity);
    return detail;
}

/* The oldest that has ended, since one that goes on is the likelier to be looked at. */
static void forget_a_detail(struct overview *overview)
{
    struct run_detail *detail = TAILQ_FIRST(&overview->details);
    while (detail && !detail->has_end)
        detail = TAILQ_NEXT(detail, link);
    if (!detail || !TAILQ_NEXT(detail, link))
        detail = TAILQ_FIRST(&overview->details);
    overview->detail_bytes -= activity_bytes(detail->activity);
    TAILQ_REMOVE(&overview->details, detail, link);
    map_remove(&overview->details_by_id, span_of(detail->id));
    free_detail(detail);
}

/* A detail begins only with its run, so none is ever shown with a part missing. */
static void add_to_detail(struct overview *overview, const struct run *run,
                          const struct record *record)
{
    struct span id = record->of[FIELD_RUN];
    struct run_detail *detail = map_get(&overview->details_by_id, id);
    if (!detail && (run->selected > 1 || !(detail = begin_detail(overview, id))))
        return;
    overview->detail_bytes -= activity_bytes(detail->activity);
    overview->failed |= !activity_add(detail->activity, record, &overview->scratch);
    overview->detail_bytes += activity_bytes(detail->activity);
    detail->has_end = run->has_end;
    while (overview->detail_bytes > MOST_DETAIL_BYTES && overview->details_by_id.count > 1)
        forget_a_detail(overview);
}

size_t overview_update(struct overview *overview, size_t most)
{
    size_t count = 0;
    for (const struct record *record; count < most && (record = reader_next_any(overview->reader));
         count++) {
        bool is_selected = query_matches(&overview->reader->query, record);
        const struct run *run = runs_add(&overview->runs, record, is_selected);
        counts_add(&overview->scanned, record);
        if (is_selected)
            overview->failed |= !activity_add(overview->all, record, &overview->scratch);
        if (is_selected && run)
            add_to_detail(overview, run, record);
    }
    return count;
}

struct activity *overview_find_detail(const struct overview *overview, struct span id)
{
    const struct run_detail *detail = map_get(&overview->details_by_id, id);
    return detail ? detail->activity : NULL;
}

void overview_free(struct overview *overview)
{
    if (!overview)
        return;
    map_clear(&overview->details_by_id, free_detail);
    activity_free(overview->all);
    runs_clear(&overview->runs);
    buffer_clear(&overview->scratch);
    free(overview);
}
