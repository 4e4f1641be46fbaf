#include "review/show/row.h"

#include <string.h>

enum {
    RUN_DIGITS = 8,
    DATE_LENGTH = 10,
    CLOCK_LENGTH = 8,
};

const char *const column_titles[COLUMN_COUNT] = {"TIME (UTC)", "RUN",  "VERDICT", "KIND",
                                                 "PROCESS",    "WHAT", "NOTE"};

static void add(const char *before, struct span value, struct buffer *out)
{
    if (value.length) {
        buffer_add_text(out, before);
        record_show(value, out);
    }
}

void row_write_destination(const struct record *record, struct buffer *out)
{
    struct span host = record->of[FIELD_HOST];
    bool needs_brackets = record->of[FIELD_PORT].length && memchr(host.data, ':', host.length);
    add(needs_brackets ? "[" : "", host, out);
    add(needs_brackets ? "]:" : ":", record->of[FIELD_PORT], out);
}

void row_write_size(uint64_t bytes, struct buffer *out)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    size_t unit = 0;
    uint64_t tenths = 0;
    for (; bytes >= 1024; bytes /= 1024, unit++)
        tenths = bytes % 1024 * 10 / 1024;
    buffer_add_decimal(out, bytes);
    if (unit)
        buffer_add(out, (const char[]){'.', (char)('0' + tenths)}, 2);
    buffer_add_text(out, units[unit]);
}

static void write_subject(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    bool is_network = of[FIELD_HOST].length && !record_is(record, FIELD_KIND, "policy");
    struct span verb = is_network ? of[FIELD_METHOD] : of[FIELD_OP];
    add("", verb, out);
    if (of[FIELD_HOST].length) {
        buffer_add_text(out, verb.length ? " " : "");
        row_write_destination(record, out);
    }
    add(is_network || !verb.length ? "" : " ", of[FIELD_PATH], out);
    if (record_is(record, FIELD_KIND, "policy"))
        add(" ", of[FIELD_RULE], out);
}

static void write_note(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    size_t start = buffer_length(out);
    const struct {
        const char *label;
        struct span value;
    } parts[] = {
        {"", of[FIELD_DETAIL].length ? of[FIELD_DETAIL] : of[FIELD_REASON]},
        {"", record_is(record, FIELD_KIND, "net") ? of[FIELD_OP] : span_of("")},
        {"number ", of[FIELD_NUMBER]},
        {"by ", of[FIELD_USER]},
        {"level ", of[FIELD_LEVEL]},
        {"status ", of[FIELD_STATUS]},
        {"more times: ", of[FIELD_COUNT]},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].value.length && buffer_length(out) > start)
            buffer_add_text(out, ", ");
        add(parts[i].label, parts[i].value, out);
    }
    if (!of[FIELD_BYTES_UP].length)
        return;
    buffer_add_text(out, buffer_length(out) > start ? ", sent " : "sent ");
    row_write_size(record_number(record, FIELD_BYTES_UP), out);
    buffer_add_text(out, ", received ");
    row_write_size(record_number(record, FIELD_BYTES_DOWN), out);
}

static void write_time(const struct record *record, struct buffer *out)
{
    char own[TIME_TEXT_SIZE];
    struct span ts = record->of[FIELD_TS];
    if (ts.length <= DATE_LENGTH + CLOCK_LENGTH + 1 || ts.data[ts.length - 1] != 'Z')
        ts = span_of(time_format(record->time_ms, own));
    buffer_add(out, ts.data, SMALLER(ts.length, DATE_LENGTH));
    buffer_add_u8(out, ' ');
    ts = span_from(ts, DATE_LENGTH + 1);
    buffer_add(out, ts.data, SMALLER(ts.length, CLOCK_LENGTH));
}

static struct span last_name_of(struct span path)
{
    size_t start = path.length;
    while (start && path.data[start - 1] != '/')
        start--;
    return span_from(path, start);
}

void row_write(const struct record *record, struct buffer *out)
{
    struct span run = record->of[FIELD_RUN];
    run.length = memchr(run.data, '\\', run.length) ? run.length : SMALLER(run.length, RUN_DIGITS);
    const struct span plain[] = {run, record->of[FIELD_VERDICT], record->of[FIELD_KIND],
                                 last_name_of(record->of[FIELD_EXE])};
    write_time(record, out);
    buffer_add_u8(out, '\0');
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        record_show(plain[i], out);
        buffer_add_u8(out, '\0');
    }
    write_subject(record, out);
    buffer_add_u8(out, '\0');
    write_note(record, out);
    buffer_add_u8(out, '\0');
}
