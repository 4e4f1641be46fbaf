#include "review/page/timeline.h"

#include "review/page/page_json.h"

enum {
    FIRST_BAR_MS = 2
};

static const char *const lane_names[LANE_COUNT] = {"connections", "programs", "changes", "denied"};

static void widen(struct timeline *timeline)
{
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        uint64_t *bars = timeline->bars[lane];
        for (size_t i = 0; i < TIMELINE_BARS; i++)
            bars[i] = i < TIMELINE_BARS / 2 ? bars[2 * i] + bars[2 * i + 1] : 0;
    }
    timeline->bar_ms *= 2;
    timeline->used = (timeline->used + 1) / 2;
}

void timeline_add(struct timeline *timeline, const struct record *record)
{
    if (!timeline->bar_ms) {
        timeline->start_ms = record->time_ms;
        timeline->bar_ms = FIRST_BAR_MS;
    }
    int64_t offset = LARGER(record->time_ms - timeline->start_ms, 0);
    while (offset / timeline->bar_ms >= TIMELINE_BARS)
        widen(timeline);
    size_t bar = (size_t)(offset / timeline->bar_ms);
    timeline->used = LARGER(timeline->used, bar + 1);
    struct counts more = {0};
    counts_add(&more, record);
    timeline->bars[LANE_CONNECTIONS][bar] += more.allowed;
    timeline->bars[LANE_PROGRAMS][bar] += more.programs;
    timeline->bars[LANE_CHANGES][bar] += more.changes;
    timeline->bars[LANE_DENIED][bar] += more.denied + more.would_deny;
}

void timeline_write(const struct timeline *timeline, struct buffer *out)
{
    buffer_format(out, ",\"timeline\":{\"start\":%lld,\"step\":%lld", (long long)timeline->start_ms,
                  (long long)timeline->bar_ms);
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        buffer_format(out, ",\"%s\":[", lane_names[lane]);
        for (size_t i = 0; i < timeline->used; i++) {
            page_json_open_item(out, "");
            buffer_add_decimal(out, timeline->bars[lane][i]);
        }
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "}");
}
