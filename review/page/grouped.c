#include "review/page/grouped.h"

#include "base/list.h"
#include "review/page/page_json.h"

#include <string.h>

enum {
    MOST_ROWS = 10000,
    MOST_BYTES = 6 << 20,
    MAP_NODE_BYTES = 48,
};

struct grouped_row {
    size_t number;
    struct counts counts;
    uint64_t times, closed;
    struct samples programs, runs, calls;
    char values[]; /* of the keys and the notes, as page_key_add writes them */
};

static void add_values(const enum field *fields, const struct record *record, struct buffer *out)
{
    for (; *fields != FIELDS_KNOWN; fields++)
        page_key_add(out, record->of[*fields]);
}

static struct grouped_row *add_row(struct grouped *table, struct span values, size_t key_length)
{
    struct grouped_row **rows = array_grow(table->rows, table->count, sizeof(struct grouped_row *));
    table->rows = rows ? rows : table->rows;
    struct grouped_row *row = rows ? calloc(1, sizeof *row + values.length + 1) : NULL;
    if (!row || !map_add(&table->by_key, (struct span){values.data, key_length}, row)) {
        free(row);
        return NULL;
    }
    memcpy(row->values, values.data, values.length);
    row->number = table->count;
    table->bytes += sizeof *row + values.length + key_length + MAP_NODE_BYTES;
    return rows[table->count++] = row;
}

/* Only a connection's first record has its chain, and the bare program would repeat that. */
static struct span program_of(const struct grouped_row *row, const struct record *record)
{
    bool continues = record_is(record, FIELD_OP, "close") ||
                     record_is(record, FIELD_KIND, "progress") ||
                     (record_is(record, FIELD_KIND, "http") && record->verdict == VERDICT_ALLOW) ||
                     record->of[FIELD_COUNT].length;
    if (record->of[FIELD_CHAIN].length)
        return record->of[FIELD_CHAIN];
    return continues && row->programs.values[0] ? span_of("") : record->of[FIELD_EXE];
}

bool grouped_add(struct grouped *table, const struct grouped_layout *layout,
                 const struct record *record, struct buffer *scratch)
{
    scratch->end = scratch->start;
    add_values(layout->keys, record, scratch);
    size_t key_length = buffer_length(scratch);
    struct grouped_row *row = map_get(&table->by_key, buffer_span(scratch));
    if (!row && (table->count >= MOST_ROWS || table->bytes >= MOST_BYTES)) {
        counts_add(&table->overflow, record);
        table->overflow_times += record_weight(record);
        return true;
    }
    if (!row)
        add_values(layout->notes, record, scratch);
    if (scratch->failed || (!row && !(row = add_row(table, buffer_span(scratch), key_length))))
        return false;
    counts_add(&row->counts, record);
    row->times += record_weight(record);
    row->closed += record_is(record, FIELD_OP, "close");
    if (table->bytes >= 2 * (size_t)MOST_BYTES) {
        row->programs.has_more = row->runs.has_more = row->calls.has_more = true;
        return true;
    }
    return samples_add(&row->programs, program_of(row, record), &table->bytes) &&
           samples_add(&row->runs, record->of[FIELD_RUN], &table->bytes) &&
           samples_add(&row->calls, record->of[FIELD_CALL], &table->bytes);
}

static int larger_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_numbers(const void *left, const void *right)
{
    return larger_first((*(struct grouped_row *const *)right)->number,
                        (*(struct grouped_row *const *)left)->number);
}

static int compare_times(const void *left, const void *right)
{
    int order = larger_first((*(struct grouped_row *const *)left)->times,
                             (*(struct grouped_row *const *)right)->times);
    return order ? order : compare_numbers(left, right);
}

static int compare_bytes(const void *left, const void *right)
{
    const struct counts *a = &(*(struct grouped_row *const *)left)->counts;
    const struct counts *b = &(*(struct grouped_row *const *)right)->counts;
    int order = larger_first(a->bytes_up, b->bytes_up);
    order = order ? order : larger_first(a->bytes_down, b->bytes_down);
    return order ? order : compare_numbers(left, right);
}

static void write_values(const enum field *fields, struct span *values, struct buffer *out)
{
    for (; *fields != FIELDS_KNOWN; fields++)
        page_json_add_value(out, field_names[*fields], page_key_take(values));
}

static void write_row(const struct grouped_row *row, const struct grouped_layout *layout,
                      struct buffer *out)
{
    struct span values = span_of(row->values);
    page_json_open_item(out, "{\"number\":");
    buffer_add_decimal(out, row->number);
    json_add_number(out, "times", row->times);
    write_values(layout->keys, &values, out);
    write_values(layout->notes, &values, out);
    samples_write(&row->programs, "by", out);
    samples_write(&row->runs, "runs", out);
    samples_write(&row->calls, "calls", out);
    if (layout->has_counts) {
        page_json_add_counts(out, &row->counts);
        json_add_number(out, "open", LARGER(row->counts.allowed, row->closed) - row->closed);
    }
    buffer_add_text(out, "}");
}

void grouped_write(struct grouped *table, const struct grouped_layout *layout, struct buffer *out)
{
    static int (*const comparisons[])(const void *, const void *) = {
        [ORDER_BY_BYTES] = compare_bytes,
        [ORDER_BY_TIMES] = compare_times,
        [ORDER_AS_FIRST_SEEN] = compare_numbers,
    };
    if (table->count)
        qsort(table->rows, table->count, sizeof(struct grouped_row *), comparisons[layout->order]);
    struct counts rest = table->overflow;
    uint64_t rest_times = table->overflow_times;
    buffer_format(out, ",\"%s\":{\"rows\":[", layout->name);
    for (size_t i = 0; i < table->count; i++) {
        const struct grouped_row *row = table->rows[i];
        if (i < layout->most_written) {
            write_row(row, layout, out);
            continue;
        }
        rest_times += row->times;
        rest.bytes_up += row->counts.bytes_up;
        rest.bytes_down += row->counts.bytes_down;
    }
    buffer_add_text(out, "],\"rest\":{\"times\":");
    buffer_add_decimal(out, rest_times);
    json_add_number(out, "bytes_up", rest.bytes_up);
    json_add_number(out, "bytes_down", rest.bytes_down);
    buffer_add_text(out, "}}");
}

static void free_row(void *value)
{
    struct grouped_row *row = value;
    samples_clear(&row->programs);
    samples_clear(&row->runs);
    samples_clear(&row->calls);
    free(row);
}

void grouped_clear(struct grouped *table)
{
    map_clear(&table->by_key, free_row);
    free(table->rows);
}
