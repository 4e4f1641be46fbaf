#include "review/page/activity.h"

#include "review/page/grouped.h"
#include "review/page/page_json.h"
#include "review/page/process_tree.h"
#include "review/page/recent.h"
#include "review/page/timeline.h"

/* Each has its own room, so that a flood of one kind hides no other. */
enum table {
    TABLE_HOSTS,
    TABLE_NETWORK_DENIALS,
    TABLE_COMMAND_DENIALS,
    TABLE_FILE_DENIALS,
    TABLE_HELD,
    TABLE_FAILURES,
    TABLE_CHANGES,
    TABLE_READS,
    TABLE_CALLS,
    TABLE_NOTES,
    TABLE_NONE,
};

#define FIELDS(...)               \
    {                             \
        __VA_ARGS__, FIELDS_KNOWN \
    }
#define NO_FIELDS    \
    {                \
        FIELDS_KNOWN \
    }
#define REFUSAL FIELD_KIND, FIELD_VERDICT, FIELD_REASON, FIELD_RULE, FIELD_FIX

static const struct grouped_layout layouts[TABLE_NONE] = {
    [TABLE_HOSTS] = {"hosts", FIELDS(FIELD_HOST, FIELD_PORT), NO_FIELDS, ORDER_BY_BYTES, true, 500},
    [TABLE_NETWORK_DENIALS] = {"network_denials",
                               FIELDS(REFUSAL, FIELD_HOST, FIELD_PORT, FIELD_METHOD, FIELD_PATH),
                               FIELDS(FIELD_DETAIL), ORDER_BY_TIMES, false, 500},
    [TABLE_COMMAND_DENIALS] = {"command_denials", FIELDS(REFUSAL, FIELD_EXE, FIELD_ARGS),
                               FIELDS(FIELD_DETAIL), ORDER_BY_TIMES, false, 500},
    [TABLE_FILE_DENIALS] = {"file_denials", FIELDS(REFUSAL, FIELD_OP, FIELD_PATH),
                            FIELDS(FIELD_DETAIL), ORDER_BY_TIMES, false, 500},
    [TABLE_HELD] = {"held_files", FIELDS(REFUSAL, FIELD_OP, FIELD_PATH), FIELDS(FIELD_DETAIL),
                    ORDER_AS_FIRST_SEEN, false, 500},
    [TABLE_FAILURES] = {"failures", FIELDS(REFUSAL, FIELD_OP, FIELD_HOST, FIELD_PORT, FIELD_PATH),
                        FIELDS(FIELD_DETAIL), ORDER_BY_TIMES, false, 200},
    [TABLE_CHANGES] = {"changed_files", FIELDS(FIELD_OP, FIELD_PATH), FIELDS(FIELD_COUNT),
                       ORDER_AS_FIRST_SEEN, false, 5000},
    [TABLE_READS] = {"read_files", FIELDS(FIELD_OP, FIELD_PATH), FIELDS(FIELD_COUNT),
                     ORDER_AS_FIRST_SEEN, false, 2000},
    [TABLE_CALLS] = {"calls", FIELDS(FIELD_CALL), FIELDS(FIELD_EXE, FIELD_ARGS),
                     ORDER_AS_FIRST_SEEN, true, 1000},
    [TABLE_NOTES] = {"notes", FIELDS(FIELD_OP, FIELD_DETAIL), NO_FIELDS, ORDER_AS_FIRST_SEEN, false,
                     10},
};

struct activity {
    bool is_one_run;
    struct counts total;
    struct timeline timeline;
    struct grouped tables[TABLE_NONE];
    struct process_tree processes;
    struct recent denials, others; /* apart, so that traffic cannot push a denial out */
};

struct activity *activity_new(bool is_one_run, size_t most_recent)
{
    struct activity *activity = calloc(1, sizeof *activity);
    if (activity) {
        activity->is_one_run = is_one_run;
        activity->denials.most = activity->others.most = most_recent;
    }
    return activity;
}

static bool is_denial(const struct record *record)
{
    return record->verdict == VERDICT_DENY || record->verdict == VERDICT_WOULD_DENY;
}

static enum table table_for_denial(const struct record *record)
{
    if (record_is(record, FIELD_REASON, "held"))
        return TABLE_HELD;
    if (record_is(record, FIELD_KIND, "exec"))
        return TABLE_COMMAND_DENIALS;
    return record_is(record, FIELD_KIND, "net") || record_is(record, FIELD_KIND, "dns") ||
                   record_is(record, FIELD_KIND, "http")
               ? TABLE_NETWORK_DENIALS
               : TABLE_FILE_DENIALS;
}

static enum table table_for(const struct activity *activity, const struct record *record)
{
    if (is_denial(record))
        return table_for_denial(record);
    if (record->verdict == VERDICT_ERROR)
        return TABLE_FAILURES;
    if (record->of[FIELD_HOST].length && !record_is(record, FIELD_KIND, "policy"))
        return TABLE_HOSTS;
    if (!activity->is_one_run)
        return TABLE_NONE;
    bool is_note =
        record_is(record, FIELD_OP, "folded") || record_is(record, FIELD_OP, "unrecorded");
    return record_is(record, FIELD_KIND, "change") ? TABLE_CHANGES
           : record_is(record, FIELD_KIND, "read") ? TABLE_READS
           : is_note                               ? TABLE_NOTES
                                                   : TABLE_NONE;
}

static bool add_to(struct activity *activity, enum table table, const struct record *record,
                   struct buffer *scratch)
{
    return table == TABLE_NONE ||
           grouped_add(&activity->tables[table], &layouts[table], record, scratch);
}

bool activity_add(struct activity *activity, const struct record *record, struct buffer *scratch)
{
    counts_add(&activity->total, record);
    timeline_add(&activity->timeline, record);
    bool is_in_call = activity->is_one_run && record->of[FIELD_CALL].length;
    return add_to(activity, table_for(activity, record), record, scratch) &&
           add_to(activity, is_in_call ? TABLE_CALLS : TABLE_NONE, record, scratch) &&
           (!activity->is_one_run || process_tree_add(&activity->processes, record, scratch)) &&
           recent_add(is_denial(record) ? &activity->denials : &activity->others, record,
                      activity->total.records);
}

size_t activity_bytes(const struct activity *activity)
{
    size_t bytes = sizeof *activity + activity->processes.bytes + activity->denials.bytes +
                   activity->others.bytes;
    for (size_t i = 0; i < TABLE_NONE; i++)
        bytes += activity->tables[i].bytes;
    return bytes;
}

void activity_write(struct activity *activity, struct buffer *out)
{
    buffer_add_text(out, "{\"recent\":[");
    recent_write(&activity->denials, out);
    recent_write(&activity->others, out);
    buffer_add_text(out, "]");
    page_json_add_counts(out, &activity->total);
    timeline_write(&activity->timeline, out);
    for (size_t i = 0; i < TABLE_NONE; i++)
        grouped_write(&activity->tables[i], &layouts[i], out);
    process_tree_write(&activity->processes, out);
    buffer_add_text(out, "}");
}

void activity_free(struct activity *activity)
{
    if (!activity)
        return;
    for (size_t i = 0; i < TABLE_NONE; i++)
        grouped_clear(&activity->tables[i]);
    process_tree_clear(&activity->processes);
    recent_clear(&activity->denials);
    recent_clear(&activity->others);
    free(activity);
}
