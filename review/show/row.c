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

/* `args` has the words after the program's name, and so also the script that is in `path`. */
static void write_command(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    add("", of[FIELD_EXE], out);
    add(" ", of[FIELD_ARGS].length ? of[FIELD_ARGS] : of[FIELD_PATH], out);
}

static void write_subject(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    if (record_is(record, FIELD_KIND, "exec")) {
        write_command(record, out);
        return;
    }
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

static void write_bytes(const struct record *record, size_t start, struct buffer *out)
{
    bool is_progress = record_is(record, FIELD_KIND, "progress");
    if (!record->of[is_progress ? FIELD_OPEN_UP : FIELD_BYTES_UP].length)
        return;
    buffer_add_text(out, buffer_length(out) > start ? ", sent " : "sent ");
    row_write_size(record_number(record, is_progress ? FIELD_OPEN_UP : FIELD_BYTES_UP), out);
    buffer_add_text(out, ", received ");
    row_write_size(record_number(record, is_progress ? FIELD_OPEN_DOWN : FIELD_BYTES_DOWN), out);
    buffer_add_text(out, is_progress ? " more, still open" : "");
}

static void write_note(const struct record *record, struct buffer *out)
{
    const struct span *of = record->of;
    const struct span none = {"", 0};
    bool is_exec = record_is(record, FIELD_KIND, "exec");
    size_t start = buffer_length(out);
    const struct {
        const char *label;
        struct span value;
    } parts[] = {
        {"", of[FIELD_DETAIL].length ? of[FIELD_DETAIL] : of[FIELD_REASON]},
        {"", record_is(record, FIELD_KIND, "net") ? of[FIELD_OP] : none},
        {"pid ", is_exec ? of[FIELD_PID] : none},
        {"parent ", is_exec ? of[FIELD_PPID] : none},
        {"number ", of[FIELD_NUMBER]},
        {"by ", of[FIELD_USER]},
        {"level ", of[FIELD_LEVEL]},
        {"jail ", of[FIELD_NAME]},
        {"within ", record_is(record, FIELD_KIND, "run") ? of[FIELD_WITHIN] : none},
        {"call ", of[FIELD_CALL]},
        {"status ", of[FIELD_STATUS]},
        {"more times: ", of[FIELD_COUNT]},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].value.length && buffer_length(out) > start)
            buffer_add_text(out, ", ");
        add(parts[i].label, parts[i].value, out);
    }
    write_bytes(record, start, out);
    add(buffer_length(out) > start ? ", from " : "from ", of[FIELD_CHAIN], out);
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

struct span row_last_name(struct span path)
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
                                 row_last_name(record->of[FIELD_EXE])};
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
