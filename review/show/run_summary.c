#include "review/show/run_summary.h"

#include "audit/summary.h"
#include "review/read/reader.h"

enum {
    TEXT_SIZE = 1024
};

/* NULL if the record lacks the field. */
static const char *text_of(const struct record *record, enum field field,
                           char texts[FIELDS_IN_CSV][TEXT_SIZE])
{
    return record->of[field].length ? record_text(record, field, texts[field], TEXT_SIZE) : NULL;
}

static enum event_kind kind_of(const struct record *record)
{
    return record_is(record, FIELD_KIND, "file")      ? EVENT_FILE
           : record_is(record, FIELD_KIND, "syscall") ? EVENT_SYSCALL
           : record_is(record, FIELD_KIND, "exec")    ? EVENT_EXEC
           : record_is(record, FIELD_KIND, "read")    ? EVENT_READ
                                                      : EVENT_NET;
}

static void add_record(struct summary *summary, const struct record *record)
{
    char texts[FIELDS_IN_CSV][TEXT_SIZE];
    struct event event = {
        .kind = kind_of(record),
        .verdict = record->verdict,
        .op = record_text(record, FIELD_OP, texts[FIELD_OP], TEXT_SIZE),
        .host = text_of(record, FIELD_HOST, texts),
        .port = (uint16_t)record_number(record, FIELD_PORT),
        .path = text_of(record, FIELD_PATH, texts),
        .method = text_of(record, FIELD_METHOD, texts),
        .reason = record_text(record, FIELD_REASON, texts[FIELD_REASON], TEXT_SIZE),
        .detail = text_of(record, FIELD_DETAIL, texts),
        .fix = text_of(record, FIELD_FIX, texts),
        .exe = text_of(record, FIELD_EXE, texts),
        .rule = text_of(record, FIELD_RULE, texts),
        .count = record_weight(record),
    };
    char moved[TEXT_SIZE + 32];
    if (event.method && !event.path)
        event.path = "";
    if (event.detail && event.verdict == VERDICT_DENY &&
        record_is(record, FIELD_REASON, "moved-aside")) {
        text_format(moved, sizeof moved, "moved aside to %s", event.detail);
        event.detail = moved;
    }
    summary_add(summary, &event);
}

static void add_records(struct reader *reader, struct summary *summary, char limit[TEXT_SIZE])
{
    for (const struct record *record; (record = reader_next(reader));) {
        bool is_of_run = record_is(record, FIELD_KIND, "run");
        if (is_of_run && record_is(record, FIELD_REASON, "limit"))
            record_text(record, FIELD_DETAIL, limit, TEXT_SIZE);
        else if (!is_of_run && record->verdict != VERDICT_ALLOW &&
                 !record_is(record, FIELD_KIND, "policy"))
            add_record(summary, record);
    }
}

bool run_summary_print(const char *log_path, const char *run, struct error *err)
{
    struct reader reader = {0};
    struct summary summary = {0};
    char limit[TEXT_SIZE] = "";
    text_format(reader.query.run, sizeof reader.query.run, "%s", run);
    bool is_open = reader_add_log(&reader, log_path, err);
    if (is_open)
        add_records(&reader, &summary, limit);
    bool is_read = is_open && reader_check(&reader, err);
    summary_print(&summary, log_path);
    if (limit[0])
        notice("the command ran into its %s limit", limit);
    summary_clear(&summary);
    reader_clear(&reader);
    return is_read;
}
