#include "supervisor/control/call_records.h"

enum {
    MOST_BYTES = 48 << 10
};

static json_t *make_record(const char *run, const struct event *event, size_t *length)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    AUTO_BUFFER struct buffer line = {0};
    event_format_start(event->run ? event->run : run, &now, &line);
    event_format_fields(event, &line);
    buffer_add_text(&line, "}");
    *length = buffer_length(&line);
    return line.failed ? NULL : json_loadb(buffer_span(&line).data, *length, 0, NULL);
}

static bool add_new(struct call_records *records, struct span fields, const char *run,
                    const struct event *event)
{
    bool is_denial = event_is_denial(event);
    json_t **list = is_denial ? &records->denials : &records->errors;
    size_t length;
    json_auto_t *record =
        records->bytes[is_denial] < MOST_BYTES ? make_record(run, event, &length) : NULL;
    if (!record || (records->bytes[is_denial] += length) > MOST_BYTES)
        return false;
    *list = *list ? *list : json_array();
    return json_array_append(*list, record) == 0 && map_add(&records->by_fields, fields, record);
}

void call_records_add(struct call_records *records, const char *run, const struct event *event)
{
    if (!event_is_denial(event) && event->verdict != VERDICT_ERROR)
        return;
    struct event alike = *event;
    alike.pid = alike.ppid = 0;
    alike.count = 0;
    AUTO_BUFFER struct buffer fields = {0};
    event_format_fields(&alike, &fields);
    json_t *record = map_get(&records->by_fields, buffer_span(&fields));
    json_int_t before = LARGER(json_integer_value(json_object_get(record, "count")), 1);
    if (record)
        json_object_set_new(record, "count",
                            json_integer(before + (json_int_t)LARGER(event->count, 1)));
    else if (fields.failed || !add_new(records, buffer_span(&fields), run, event))
        records->omitted += event_is_denial(event);
}

/* Copies, since another thread may add to the originals. */
void call_records_report(const struct call_records *records, json_t *reply)
{
    json_object_set_new(reply, "denials",
                        records->denials ? json_deep_copy(records->denials) : json_array());
    if (records->errors)
        json_object_set_new(reply, "errors", json_deep_copy(records->errors));
    if (records->omitted)
        json_object_set_new(reply, "denials_omitted", json_integer((json_int_t)records->omitted));
}

void call_records_clear(struct call_records *records)
{
    json_decref(records->denials);
    json_decref(records->errors);
    map_clear(&records->by_fields, NULL);
}
