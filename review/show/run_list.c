#include "review/show/run_list.h"

#include "review/show/export.h"
#include "review/show/row.h"
#include "review/show/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    RUN_COLUMN = 1,
    NUMBER_COLUMNS = 0x7f0, /* TIME to RECEIVED */
};

static void write_status(const struct run *run, struct buffer *out)
{
    if (run->status.present)
        buffer_add_decimal(out, run->status.value);
    else
        buffer_add_text(out, run_state(run));
    if (run->texts[RUN_REASON])
        buffer_format(out, " (%s)", run->texts[RUN_REASON]);
}

static void write_duration(uint64_t ms, struct buffer *out)
{
    uint64_t seconds = ms / 1000;
    if (!seconds)
        buffer_format(out, "%" PRIu64 "ms", ms);
    else if (seconds < 60)
        buffer_format(out, "%" PRIu64 ".%" PRIu64 "s", seconds, ms % 1000 / 100);
    else if (seconds < 3600)
        buffer_format(out, "%" PRIu64 "m%02" PRIu64 "s", seconds / 60, seconds % 60);
    else
        buffer_format(out, "%" PRIu64 "h%02" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
}

static void write_counts(const struct counts *counts, struct buffer *out)
{
    const uint64_t numbers[] = {counts->programs, counts->changes, counts->allowed,
                                counts->denied + counts->would_deny};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_format(out, "%" PRIu64 "%c", numbers[i], '\0');
    row_write_size(counts->bytes_up, out);
    buffer_add_u8(out, '\0');
    row_write_size(counts->bytes_down, out);
    buffer_add_u8(out, '\0');
}

/* What a reviewer must not miss comes first, since a terminal may cut the cell. */
static void write_command(const struct run *run, struct buffer *out)
{
    const char *level = run_text(run, RUN_LEVEL);
    if (!strcmp(level, "permissive") || !strcmp(level, "unconfined"))
        buffer_format(out, "[%s] ", level);
    if (!run->has_start)
        buffer_add_text(out, "[no start] ");
    if (run->texts[RUN_WITHIN])
        buffer_format(out, "[within %.8s] ", run->texts[RUN_WITHIN]);
    buffer_format(out, "%s%c", run_text(run, RUN_COMMAND), '\0');
}

static void write_row(const struct run *run, struct table *table)
{
    char time[TIME_TEXT_SIZE];
    struct buffer *out = table_row(table, counts_verdict(&run->counts));
    time_format(run->counts.first_ms, time);
    buffer_format(out, "%.10s %.8s%c%.8s%c%s%c", time, time + strcspn(time, "T") + (*time != '\0'),
                  '\0', run->texts[RUN_ID], '\0', run_text(run, RUN_NAME), '\0');
    write_status(run, out);
    buffer_add_u8(out, '\0');
    if (run->ms.present)
        write_duration(run->ms.value, out);
    buffer_add_u8(out, '\0');
    write_counts(&run->counts, out);
    buffer_format(out, "%s%c", path_basename(run_text(run, RUN_PROJECT)), '\0');
    write_command(run, out);
}

static bool print_table(const struct runs *runs)
{
    static const char *const titles[] = {
        "START (UTC)", "RUN",    "JAIL", "STATUS",   "TIME",    "PROGRAMS", "CHANGES",
        "CONNECTIONS", "DENIED", "SENT", "RECEIVED", "PROJECT", "COMMAND",
    };
    struct table table;
    table_begin(&table, titles, COUNT_OF(titles));
    table.right_aligned = NUMBER_COLUMNS;
    table.coloured_column = RUN_COLUMN;
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i]->selected)
            write_row(runs->items[i], &table);
    return table_flush(&table);
}

static void add_number_cell(struct optional_number number, struct buffer *out)
{
    buffer_add_u8(out, ',');
    if (number.present)
        buffer_add_decimal(out, number.value);
}

static void write_csv(const struct run *run, struct buffer *out)
{
    const struct counts *counts = &run->counts;
    for (enum run_text text = 0; text < RUN_TEXT_COUNT; text++) {
        export_csv_cell(span_of(run_text(run, text)), out);
        buffer_add_u8(out, ',');
    }
    buffer_add_text(out, run_state(run));
    add_number_cell(run->status, out);
    add_number_cell(run->ms, out);
    buffer_format(out, ",%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",",
                  run->has_start ? "false" : "true", counts->programs, counts->changes,
                  counts->reads, counts->held);
    counts_write_cells(counts, ',', false, out);
}

static bool print_export(const struct runs *runs, bool as_json)
{
    for (enum run_text text = 0; !as_json && text < RUN_TEXT_COUNT; text++)
        printf("%s,", run_text_names[text]);
    if (!as_json)
        printf("state,status,ms,partial,programs,changes,reads,held," COUNTS_CSV_TITLES "\r\n");
    for (size_t i = 0; i < runs->count; i++) {
        AUTO_BUFFER struct buffer line = {0};
        if (!runs->items[i]->selected)
            continue;
        (as_json ? run_write_json : write_csv)(runs->items[i], &line);
        buffer_add_text(&line, as_json ? "\n" : "\r\n");
        if (line.failed)
            return false;
        fwrite(buffer_span(&line).data, 1, buffer_length(&line), stdout);
    }
    return true;
}

bool run_list_print(const struct runs *runs, enum log_summary_format format)
{
    if (runs->failed)
        return false;
    return format == LOG_SUMMARY_TABLE ? print_table(runs)
                                       : print_export(runs, format == LOG_SUMMARY_JSON);
}
