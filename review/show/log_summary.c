#include "review/show/log_summary.h"

#include "review/show/export.h"
#include "review/show/row.h"
#include "review/show/table.h"
#include "review/show/tally.h"

#include <stdio.h>

/* The counts, the sizes and the times, each followed by `separator`. */
static void write_counts(const struct counts *counts, char separator, bool is_for_people,
                         struct buffer *out)
{
    const uint64_t numbers[] = {counts->allowed,    counts->requests, counts->denied,
                                counts->would_deny, counts->failed,   counts->bytes_up,
                                counts->bytes_down};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (is_for_people && i + 2 >= COUNT_OF(numbers))
            row_write_size(numbers[i], out);
        else
            buffer_add_decimal(out, numbers[i]);
        buffer_add(out, &separator, 1);
    }
    char time[TIME_TEXT_SIZE];
    buffer_add_text(out, time_format(counts->first_ms, time));
    buffer_add(out, &separator, 1);
    buffer_add_text(out, time_format(counts->last_ms, time));
}

static bool print_table(const struct groups *groups, const char *title)
{
    const char *const titles[] = {title,    "ALLOWED", "REQUESTS", "DENIED", "WOULD-DENY",
                                  "FAILED", "SENT",    "RECEIVED", "FIRST",  "LAST"};
    struct table table;
    table_begin(&table, titles, COUNT_OF(titles));
    table.right_aligned = 0xfe;
    table.keeps_last = true;
    for (size_t i = 0; i < groups->count; i++) {
        const struct counts *counts = &groups->items[i]->counts;
        struct buffer *cells = table_row(&table, counts->denied       ? VERDICT_DENY
                                                 : counts->would_deny ? VERDICT_WOULD_DENY
                                                 : counts->failed     ? VERDICT_ERROR
                                                                      : VERDICT_ALLOW);
        buffer_add_text(cells, groups->items[i]->name);
        buffer_add_u8(cells, '\0');
        write_counts(counts, '\0', true, cells);
        buffer_add_u8(cells, '\0');
    }
    return table_flush(&table);
}

static bool print_export(const struct groups *groups, const char *grouping, bool as_json)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = groups->items[i];
        AUTO_BUFFER struct buffer line = {.limit = 64 << 20};
        buffer_format(&line, as_json ? "{\"group\":\"%s\"" : "%s,", grouping);
        if (as_json) {
            json_add_text(&line, "name", group->name);
            counts_write_json(&group->counts, &line);
        } else {
            export_csv_cell(span_of(group->name), &line);
            buffer_add_text(&line, ",");
            write_counts(&group->counts, ',', false, &line);
        }
        buffer_add_text(&line, as_json ? "}\n" : "\r\n");
        if (line.failed)
            return false;
        fwrite(buffer_span(&line).data, 1, buffer_length(&line), stdout);
    }
    return true;
}

static bool print_tally(struct tally *tally, enum log_summary_format format)
{
    static const char *const titles[GROUPING_COUNT] = {"DESTINATION", "FILE", "PROCESS"};
    bool as_json = format == LOG_SUMMARY_JSON;
    bool as_csv = format == LOG_SUMMARY_CSV;
    bool is_whole = !tally->failed;
    if (as_csv)
        printf("group,name,allowed,requests,denied,would_deny,failed,bytes_up,bytes_down,first,"
               "last\r\n");
    for (enum grouping by = 0; is_whole && by < GROUPING_COUNT; by++) {
        groups_sort_by_denials(&tally->of[by]);
        if (as_json || as_csv)
            is_whole = print_export(&tally->of[by], grouping_names[by], as_json);
        else if (by == BY_DESTINATION || tally->of[by].count)
            is_whole = printf("%s", by ? "\n" : "") >= 0 && print_table(&tally->of[by], titles[by]);
    }
    return is_whole;
}

bool log_summary_print(struct reader *reader, enum log_summary_format format, struct error *err)
{
    struct tally tally = {0};
    for (const struct record *record; (record = reader_next(reader));)
        tally_add(&tally, record);
    bool printed = reader_check(reader, err) && (print_tally(&tally, format) || fail_memory(err));
    tally_clear(&tally);
    return printed;
}
