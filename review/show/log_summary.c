#include "review/show/log_summary.h"

#include "review/show/export.h"
#include "review/show/table.h"
#include "review/show/tally.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_LISTED_ACTIONS = 40
};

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
        struct buffer *cells = table_row(&table, counts_verdict(counts));
        buffer_add_text(cells, groups->items[i]->name);
        buffer_add_u8(cells, '\0');
        counts_write_cells(counts, '\0', true, cells);
        buffer_add_u8(cells, '\0');
    }
    return table_flush(&table);
}

/* A build has thousands of these, which would push the destinations off the screen. */
static bool print_actions(const struct groups *groups, const char *title)
{
    const char *const titles[] = {title, "TIMES", "REFUSED", "FIRST", "LAST", "FIX"};
    struct table table;
    table_begin(&table, titles, COUNT_OF(titles) - (groups->items[0]->fix ? 0 : 1));
    table.right_aligned = 0x6;
    table.keeps_last = true;
    size_t i = 0;
    for (; i < groups->count && (i < MOST_LISTED_ACTIONS || groups->items[i]->fix); i++) {
        const struct group *group = groups->items[i];
        const struct counts *counts = &group->counts;
        char first[TIME_TEXT_SIZE];
        char last[TIME_TEXT_SIZE];
        struct buffer *cells = table_row(&table, counts_verdict(counts));
        buffer_format(cells, "%s%c%" PRIu64 "%c%" PRIu64 "%c%s%c%s%c", group->name, '\0',
                      counts_actions(counts), '\0',
                      counts->denied + counts->would_deny + counts->failed, '\0',
                      time_format(counts->first_ms, first), '\0',
                      time_format(counts->last_ms, last), '\0');
        const char *fix = group->fix ? group->fix : "";
        if (table.column_count == COUNT_OF(titles))
            buffer_format(cells, "%.*s%c", (int)strcspn(fix, "\n"), fix, '\0');
    }
    bool is_whole = table_flush(&table);
    if (i < groups->count)
        printf("and %zu more, which --json and --csv list\n", groups->count - i);
    return is_whole;
}

static bool print_export(const struct groups *groups, const char *grouping, bool as_json)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = groups->items[i];
        struct counts counts = group->counts;
        counts.allowed += counts_actions(&counts);
        AUTO_BUFFER struct buffer line = {.limit = 64 << 20};
        buffer_format(&line, as_json ? "{\"group\":\"%s\"" : "%s,", grouping);
        if (as_json) {
            json_add_text(&line, "name", group->name);
            counts_write_json(&counts, &line);
        } else {
            export_csv_cell(span_of(group->name), &line);
            buffer_add_text(&line, ",");
            counts_write_cells(&counts, ',', false, &line);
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
    static const char *const titles[GROUPING_COUNT] = {
        "DESTINATION", "FILE",    "PROCESS", "PROGRAM",     "CREATED",
        "CHANGED",     "REMOVED", "READ",    "SYSTEM CALL",
    };
    bool as_json = format == LOG_SUMMARY_JSON;
    bool as_csv = format == LOG_SUMMARY_CSV;
    bool is_whole = !tally->failed;
    if (as_csv)
        printf("group,name," COUNTS_CSV_TITLES "\r\n");
    for (enum grouping by = 0; is_whole && by < GROUPING_COUNT; by++) {
        groups_sort_by_denials(&tally->of[by]);
        if (as_json || as_csv)
            is_whole = print_export(&tally->of[by], grouping_names[by], as_json);
        else if (by == BY_DESTINATION || tally->of[by].count)
            is_whole = printf("%s", by ? "\n" : "") >= 0 &&
                       (by <= BY_PROCESS ? print_table : print_actions)(&tally->of[by], titles[by]);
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
