#include "review/show/ocsf_classes.h"

#include "base/ip.h"
#include "review/show/export.h"
#include "review/show/ocsf_json.h"
#include "review/show/row.h"

#include <string.h>

enum {
    FILE_TYPE_UNKNOWN = 0,
    FILE_TYPE_REGULAR = 1,
    DEVICE_VIRTUAL = 6,
    DIRECTION_OUTBOUND = 2,
    KERNEL_SYSTEM_CALL = 2,
    ENTITY_POLICY = 5,
};

/* OCSF requires some values that a record of counted events does not have. */
static struct span or_unknown(struct span value)
{
    return value.length ? value : span_of("unknown");
}

static void write_file(struct span path, unsigned type, struct buffer *out)
{
    ocsf_open(out, "file");
    ocsf_written(out, "name", or_unknown(row_last_name(path)));
    ocsf_written(out, "path", path);
    ocsf_number(out, "type_id", type);
    ocsf_close(out);
}

/* `args` lacks the program. */
static void write_command_line(const struct record *record, struct buffer *out)
{
    if (!record->of[FIELD_ARGS].length)
        return;
    buffer_add_text(out, ",\"cmd_line\":\"");
    export_ascii(record->of[FIELD_EXE], out);
    buffer_add_u8(out, ' ');
    export_ascii(record->of[FIELD_ARGS], out);
    buffer_add_u8(out, '"');
}

void ocsf_write_process(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    uint64_t pid;
    ocsf_open(out, "process");
    if (span_to_number(of[FIELD_PID], INT32_MAX, &pid))
        ocsf_number(out, "pid", pid);
    else
        ocsf_text(out, "uid", "unknown");
    ocsf_written(out, "name", row_last_name(of[FIELD_EXE]));
    if (of[FIELD_EXE].length)
        write_file(of[FIELD_EXE], FILE_TYPE_REGULAR, out);
    write_command_line(record, out);
    ocsf_written(out, "working_directory", of[FIELD_CWD]);
    if (span_to_number(of[FIELD_PPID], INT32_MAX, &pid)) {
        ocsf_open(out, "parent_process");
        ocsf_number(out, "pid", pid);
        ocsf_close(out);
    }
    ocsf_close(out);
}

void ocsf_write_jail(const char *key, struct ocsf_source source, struct buffer *out)
{
    ocsf_open(out, key);
    ocsf_written(out, "uid", or_unknown(source.record->of[FIELD_RUN]));
    ocsf_text(out, "name", source.run ? source.run->texts[RUN_NAME] : NULL);
    ocsf_number(out, "type_id", DEVICE_VIRTUAL);
    ocsf_close(out);
}

static void write_destination(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    struct ip ip;
    char text[IP_TEXT_SIZE];
    bool is_address = ip_parse(of[FIELD_HOST], &ip);
    if (!of[FIELD_HOST].length)
        return;
    ocsf_open(out, "dst_endpoint");
    if (!is_address)
        ocsf_written(out, "hostname", of[FIELD_HOST]);
    /* Through a parent proxy, `addr` is the parent's. */
    if (is_address || (!of[FIELD_PARENT].length && ip_parse(of[FIELD_ADDR], &ip)))
        ocsf_text(out, "ip", ip_format(&ip, text));
    ocsf_field_number(out, "port", of[FIELD_PORT], UINT16_MAX);
    ocsf_close(out);
}

static void write_endpoints(struct ocsf_source source, struct buffer *out)
{
    ocsf_write_jail("src_endpoint", source, out);
    write_destination(source.record, out);
}

static void write_traffic(const char *key, uint64_t up, uint64_t down, struct buffer *out)
{
    ocsf_open(out, key);
    ocsf_number(out, "bytes_out", up);
    ocsf_number(out, "bytes_in", down);
    ocsf_close(out);
}

/* `traffic` has each byte once, so a close leaves out what was reported while it was open. */
static void write_bytes(const struct record *record, struct buffer *out)
{
    uint64_t up = record_number(record, FIELD_BYTES_UP);
    uint64_t down = record_number(record, FIELD_BYTES_DOWN);
    uint64_t open_up = record_number(record, FIELD_OPEN_UP);
    uint64_t open_down = record_number(record, FIELD_OPEN_DOWN);
    if (record->of[FIELD_BYTES_UP].length) {
        write_traffic("traffic", up - SMALLER(up, open_up), down - SMALLER(down, open_down), out);
        write_traffic("cumulative_traffic", up, down, out);
    } else if (open_up || open_down) {
        write_traffic("traffic", open_up, open_down, out);
    }
}

static void write_connection(struct ocsf_source source, struct buffer *out)
{
    write_endpoints(source, out);
    ocsf_open(out, "connection_info");
    ocsf_number(out, "direction_id", DIRECTION_OUTBOUND);
    ocsf_close(out);
    write_bytes(source.record, out);
}

/* Its bytes are body lengths and not `traffic`, which the connection's events have in full. */
static void write_request(struct ocsf_source source, struct buffer *out)
{
    const struct span *of = source.record->of;
    write_endpoints(source, out);
    ocsf_open(out, "http_request");
    if (ocsf_activity_of(ocsf_class_of(source.record), source.record)->id != OCSF_OTHER)
        ocsf_written(out, "http_method", of[FIELD_METHOD]);
    if (of[FIELD_PATH].length) {
        ocsf_open(out, "url");
        ocsf_written(out, "hostname", of[FIELD_HOST]);
        ocsf_field_number(out, "port", of[FIELD_PORT], UINT16_MAX);
        ocsf_written(out, "path", of[FIELD_PATH]);
        ocsf_close(out);
    }
    ocsf_field_number(out, "body_length", of[FIELD_BYTES_UP], INT64_MAX);
    ocsf_close(out);
    if (!record_number(source.record, FIELD_STATUS))
        return;
    ocsf_open(out, "http_response");
    ocsf_number(out, "code", record_number(source.record, FIELD_STATUS));
    ocsf_field_number(out, "body_length", of[FIELD_BYTES_DOWN], INT64_MAX);
    ocsf_close(out);
}

static void write_lookup(struct ocsf_source source, struct buffer *out)
{
    ocsf_write_jail("src_endpoint", source, out);
    ocsf_open(out, "query");
    ocsf_written(out, "hostname", or_unknown(source.record->of[FIELD_HOST]));
    ocsf_close(out);
}

static void write_file_access(struct ocsf_source source, struct buffer *out)
{
    write_file(source.record->of[FIELD_PATH], FILE_TYPE_UNKNOWN, out);
}

static void write_launch(struct ocsf_source source, struct buffer *out)
{
    ocsf_write_process(source.record, out);
}

static void write_system_call(struct ocsf_source source, struct buffer *out)
{
    ocsf_open(out, "kernel");
    ocsf_written(out, "name", or_unknown(source.record->of[FIELD_OP]));
    ocsf_written(out, "system_call", source.record->of[FIELD_OP]);
    ocsf_number(out, "type_id", KERNEL_SYSTEM_CALL);
    ocsf_close(out);
}

static void write_policy_change(struct ocsf_source source, struct buffer *out)
{
    const struct span *of = source.record->of;
    ocsf_open(out, "entity");
    ocsf_written(out, "uid", or_unknown(of[FIELD_RUN]));
    ocsf_written(out, "name", of[FIELD_RULE].length ? of[FIELD_RULE] : of[FIELD_HOST]);
    ocsf_number(out, "type_id", ENTITY_POLICY);
    ocsf_close(out);
}

static void write_application(struct ocsf_source source, struct buffer *out)
{
    ocsf_open(out, "app");
    ocsf_written(out, "uid", or_unknown(source.record->of[FIELD_RUN]));
    if (source.run) {
        ocsf_text(out, "name", source.run->texts[RUN_COMMAND]);
        ocsf_text(out, "path", source.run->texts[RUN_PROJECT]);
    }
    ocsf_close(out);
}

#define ACTIVITIES(...) ((const struct ocsf_activity[]){__VA_ARGS__})
#define ANY_OTHER(field)                 \
    {                                    \
        field, NULL, OCSF_OTHER, "Other" \
    }

static const struct ocsf_class network = {
    4001, "Network Activity", "Network Activity",
    ACTIVITIES({FIELD_VERDICT, "deny", 5, "Refuse"}, {FIELD_VERDICT, "error", 4, "Fail"},
               {FIELD_OP, "close", 2, "Close"}, {FIELD_OP, "open", 1, "Open"},
               {FIELD_KIND, "progress", 6, "Traffic"}, ANY_OTHER(FIELD_VERDICT)),
    write_connection};

static const struct ocsf_class http = {
    4002, "HTTP Activity", "Network Activity",
    ACTIVITIES({FIELD_METHOD, "GET", 3, "Get"}, {FIELD_METHOD, "POST", 6, "Post"},
               {FIELD_METHOD, "CONNECT", 1, "Connect"}, {FIELD_METHOD, "DELETE", 2, "Delete"},
               {FIELD_METHOD, "HEAD", 4, "Head"}, {FIELD_METHOD, "OPTIONS", 5, "Options"},
               {FIELD_METHOD, "PUT", 7, "Put"}, {FIELD_METHOD, "TRACE", 8, "Trace"},
               {FIELD_METHOD, "PATCH", 9, "Patch"}, ANY_OTHER(FIELD_METHOD)),
    write_request};

static const struct ocsf_class dns = {4003, "DNS Activity", "Network Activity",
                                      ACTIVITIES({.id = 1, .name = "Query"}), write_lookup};

static const struct ocsf_class file = {
    1001, "File System Activity", "System Activity",
    ACTIVITIES({FIELD_KIND, "read", 2, "Read"}, {FIELD_OP, "read", 2, "Read"},
               {FIELD_OP, "create", 1, "Create"}, {FIELD_OP, "link", 1, "Create"},
               {FIELD_OP, "change", 3, "Update"}, {FIELD_OP, "write", 3, "Update"},
               {FIELD_OP, "remove", 4, "Delete"}, {FIELD_OP, "rename", 5, "Rename"},
               {FIELD_OP, "chmod", 7, "Set Security"}, {FIELD_OP, "connect", 14, "Open"},
               ANY_OTHER(FIELD_OP)),
    write_file_access};

static const struct ocsf_class process = {1007, "Process Activity", "System Activity",
                                          ACTIVITIES({.id = 1, .name = "Launch"}), write_launch};

static const struct ocsf_class kernel = {1003, "Kernel Activity", "System Activity",
                                         ACTIVITIES({.id = 4, .name = "Invoke"}),
                                         write_system_call};

static const struct ocsf_class entity = {3004, "Entity Management", "Identity & Access Management",
                                         ACTIVITIES({.id = 3, .name = "Update"}),
                                         write_policy_change};

static const struct ocsf_class lifecycle = {
    6002, "Application Lifecycle", "Application Activity",
    ACTIVITIES({FIELD_OP, "start", 3, "Start"}, {FIELD_OP, "end", 4, "Stop"}, ANY_OTHER(FIELD_OP)),
    write_application};

static const struct ocsf_class own_error = {6008, "Application Error", "Application Activity",
                                            ACTIVITIES({.id = 1, .name = "General Error"}), NULL};

static const struct ocsf_class base = {0, "Base Event", "Uncategorized",
                                       ACTIVITIES(ANY_OTHER(FIELD_KIND)), NULL};

const struct ocsf_class *ocsf_class_of(const struct record *record)
{
    static const struct {
        const char *kind;
        const struct ocsf_class *class;
    } by_kind[] = {
        {"net", &network},    {"progress", &network}, {"http", &http},     {"dns", &dns},
        {"file", &file},      {"change", &file},      {"read", &file},     {"exec", &process},
        {"syscall", &kernel}, {"policy", &entity},    {"run", &lifecycle},
    };
    if (record->verdict == VERDICT_ERROR && record_is(record, FIELD_KIND, "run") &&
        !record_is(record, FIELD_OP, "end"))
        return &own_error;
    for (size_t i = 0; i < COUNT_OF(by_kind); i++)
        if (record_is(record, FIELD_KIND, by_kind[i].kind))
            return by_kind[i].class;
    return &base;
}

const struct ocsf_activity *ocsf_activity_of(const struct ocsf_class *class,
                                             const struct record *record)
{
    const struct ocsf_activity *activity = class->activities;
    while (activity->value && !record_is(record, activity->field, activity->value))
        activity++;
    return activity;
}
