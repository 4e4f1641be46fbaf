#include "review/show/ocsf.h"

#include "review/show/export.h"
#include "review/show/ocsf_classes.h"
#include "review/show/ocsf_json.h"

#define OCSF_VERSION "1.7.0"

struct caption {
    unsigned id;
    const char *name;
};

/* `action` and `disposition` are of the Security Control profile. */
struct outcome {
    struct caption severity, status, action, disposition;
};

static const struct outcome *outcome_of(const struct record *record)
{
    static const struct outcome outcomes[] = {
        [VERDICT_NONE] = {{1, "Informational"}, {1, "Success"}, {3, "Observed"}, {17, "Logged"}},
        [VERDICT_ALLOW] = {{1, "Informational"}, {1, "Success"}, {1, "Allowed"}, {1, "Allowed"}},
        [VERDICT_DENY] = {{3, "Medium"}, {2, "Failure"}, {2, "Denied"}, {2, "Blocked"}},
        [VERDICT_WOULD_DENY] = {{3, "Medium"}, {1, "Success"}, {1, "Allowed"}, {15, "Detected"}},
        [VERDICT_ERROR] = {{2, "Low"}, {2, "Failure"}, {3, "Observed"}, {27, "Error"}},
    };
    static const struct outcome refused_call = {
        {2, "Low"}, {2, "Failure"}, {2, "Denied"}, {2, "Blocked"}};
    static const struct outcome kept_apart = {
        {3, "Medium"}, {2, "Failure"}, {2, "Denied"}, {3, "Quarantined"}};
    static const struct outcome without_a_jail = {
        {4, "High"}, {1, "Success"}, {3, "Observed"}, {17, "Logged"}};
    if (record_is(record, FIELD_KIND, "syscall"))
        return &refused_call;
    if (record_is(record, FIELD_REASON, "held") || record_is(record, FIELD_REASON, "moved-aside"))
        return &kept_apart;
    return record_is(record, FIELD_REASON, "unconfined") ? &without_a_jail
                                                         : &outcomes[record->verdict];
}

static void write_caption(const char *id_key, const char *key, struct caption caption,
                          struct buffer *out)
{
    ocsf_number(out, id_key, caption.id);
    ocsf_text(out, key, caption.name);
}

static void write_type(const struct ocsf_class *class, const struct record *record,
                       struct buffer *out)
{
    const struct ocsf_activity *activity = ocsf_activity_of(class, record);
    char name[64];
    text_format(name, sizeof name, "%s: %s", class->name, activity->name);
    write_caption("class_uid", "class_name", (struct caption){class->uid, class->name}, out);
    write_caption("category_uid", "category_name",
                  (struct caption){class->uid / 1000, class->category}, out);
    write_caption("type_uid", "type_name", (struct caption){100 * class->uid + activity->id, name},
                  out);
    ocsf_number(out, "activity_id", activity->id);
    /* For "Other", OCSF asks for the source's own word. */
    struct span own = record->of[activity->field];
    ocsf_written(out, "activity_name",
                 activity->id == OCSF_OTHER && own.length ? own : span_of(activity->name));
}

static void write_outcome(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    const struct outcome *outcome = outcome_of(record);
    bool is_end = record_is(record, FIELD_KIND, "run") && of[FIELD_STATUS].length;
    bool has_failed = is_end && record_number(record, FIELD_STATUS);
    write_caption("severity_id", "severity", outcome->severity, out);
    write_caption("status_id", "status",
                  has_failed ? (struct caption){2, "Failure"} : outcome->status, out);
    ocsf_written(out, "status_code", of[is_end ? FIELD_STATUS : FIELD_REASON]);
    ocsf_written(out, "status_detail", of[FIELD_DETAIL]);
    write_caption("action_id", "action", outcome->action, out);
    write_caption("disposition_id", "disposition", outcome->disposition, out);
    if (of[FIELD_RULE].length && !record_is(record, FIELD_KIND, "policy")) {
        ocsf_open(out, "firewall_rule");
        ocsf_written(out, "name", of[FIELD_RULE]);
        ocsf_close(out);
    }
}

static void write_metadata(const struct record *record, const char *version, struct buffer *out)
{
    const struct span *of = record->of;
    ocsf_open(out, "metadata");
    buffer_add_text(out, "\"version\":\"" OCSF_VERSION
                         "\",\"profiles\":[\"host\",\"security_control\"]");
    ocsf_open(out, "product");
    ocsf_text(out, "name", "sandy-net");
    ocsf_text(out, "vendor_name", "sandy-net");
    ocsf_text(out, "version", version);
    ocsf_close(out);
    ocsf_written(out, "uid", of[FIELD_HASH]);
    ocsf_written(out, "correlation_uid", of[FIELD_RUN]);
    ocsf_field_number(out, "sequence", of[FIELD_SEQ], INT64_MAX);
    ocsf_written(out, "event_code", of[FIELD_KIND]);
    ocsf_written(out, "original_time", of[FIELD_TS]);
    ocsf_close(out);
}

/* The actor of a launch is the parent. The pid of a run's start is not the jail's, so stays out. */
static void write_actor(struct ocsf_source source, struct buffer *out)
{
    const struct record *record = source.record;
    bool is_launch = record_is(record, FIELD_KIND, "exec");
    ocsf_open(out, "actor");
    ocsf_open(out, "session");
    ocsf_written(out, "uid", record->of[FIELD_RUN]);
    ocsf_close(out);
    if (source.run && source.run->texts[RUN_USER]) {
        ocsf_open(out, "user");
        ocsf_text(out, "name", source.run->texts[RUN_USER]);
        ocsf_close(out);
    }
    if (is_launch && record_number(record, FIELD_PPID)) {
        ocsf_open(out, "process");
        ocsf_number(out, "pid", record_number(record, FIELD_PPID));
        ocsf_close(out);
    } else if (!is_launch && !record_is(record, FIELD_KIND, "run") &&
               (record->of[FIELD_PID].length || record->of[FIELD_EXE].length)) {
        ocsf_write_process(record, out);
    }
    ocsf_close(out);
}

/* Those of a run, with its policy, and those of a later release's kinds are kept whole. */
static void write_unmapped(const struct ocsf_class *class, struct ocsf_source source,
                           struct buffer *out)
{
    static const enum field texts[] = {FIELD_VERDICT, FIELD_OP,   FIELD_VIA,  FIELD_FIX,
                                       FIELD_PARENT,  FIELD_ADDR, FIELD_CHAIN};
    const struct record *record = source.record;
    if (!class->uid || record_is(record, FIELD_KIND, "run")) {
        buffer_add_text(out, ",\"unmapped\":");
        export_ascii(span_trim(record->line), out);
        return;
    }
    ocsf_open(out, "unmapped");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ocsf_written(out, field_names[texts[i]], record->of[texts[i]]);
    if (record_is(record, FIELD_KIND, "exec"))
        ocsf_written(out, "path", record->of[FIELD_PATH]);
    ocsf_field_number(out, "call", record->of[FIELD_CALL], INT64_MAX);
    ocsf_text(out, "within", source.run ? source.run->texts[RUN_WITHIN] : NULL);
    ocsf_close(out);
}

void ocsf_write(const struct record *record, const struct run *run, const char *version,
                struct buffer *out)
{
    const struct ocsf_class *class = ocsf_class_of(record);
    struct ocsf_source source = {record, run};
    buffer_add_u8(out, '{');
    ocsf_number(out, "time", (uint64_t)LARGER(record->time_ms, 0));
    write_type(class, record, out);
    write_outcome(record, out);
    ocsf_field_number(out, "count", record->of[FIELD_COUNT], INT64_MAX);
    ocsf_field_number(out, "duration", record->of[FIELD_MS], INT64_MAX);
    if (class->write)
        class->write(source, out);
    write_actor(source, out);
    ocsf_write_jail("device", source, out);
    write_metadata(record, version, out);
    write_unmapped(class, source, out);
    buffer_add_text(out, "}\n");
}
