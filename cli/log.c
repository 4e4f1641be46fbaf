#include "cli/client.h"
#include "cli/jail_list.h"
#include "cli/logs.h"
#include "review/show/export.h"
#include "review/show/log_summary.h"
#include "review/show/ocsf.h"
#include "review/show/row.h"
#include "review/show/run_list.h"
#include "review/show/table.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    FOLLOW_MS = 100,
    BATCH_BYTES = 64 * 1024,
    EXIT_DAMAGED = 1,
    RUNS_KNOWN_TO_OCSF = 20000,
};

struct printer {
    void (*export)(const struct record *record, struct buffer *out);
    bool is_table, is_ocsf;
    struct runs runs; /* OCSF names the jail and the user in each event */
    struct buffer exported;
    struct table table;
};

static bool flush(struct printer *printer, struct error *err)
{
    bool is_whole = printer->is_table ? table_flush(&printer->table)
                                      : !printer->exported.failed && !printer->runs.failed;
    fwrite(buffer_span(&printer->exported).data, 1, buffer_length(&printer->exported), stdout);
    buffer_clear(&printer->exported);
    return is_whole ? command_flush_output(err) : fail_memory(err);
}

static bool print_available(struct reader *reader, struct printer *printer, struct error *err)
{
    for (const struct record *record; (record = reader_next_any(reader));) {
        const struct run *run = printer->is_ocsf ? runs_add(&printer->runs, record, false) : NULL;
        if (!query_matches(&reader->query, record))
            continue;
        if (printer->is_table)
            row_write(record, table_row(&printer->table, record->verdict));
        else if (printer->is_ocsf)
            ocsf_write(record, run, SANDY_VERSION, &printer->exported);
        else
            printer->export(record, &printer->exported);
        if (buffer_length(&printer->exported) >= BATCH_BYTES && !flush(printer, err))
            return false;
    }
    return flush(printer, err) && reader_check(reader, err);
}

static bool print_records(struct reader *reader, const struct config *config, struct error *err)
{
    struct printer printer = {.exported.limit = 64 << 20, .runs.most = RUNS_KNOWN_TO_OCSF};
    if (config_flag(config, OPTION_OCSF)) {
        printer.is_ocsf = true;
    } else if (config_flag(config, OPTION_JSON)) {
        printer.export = export_json;
    } else if (config_flag(config, OPTION_CSV)) {
        printer.export = export_csv;
        export_csv_titles(&printer.exported);
    } else {
        printer.is_table = true;
        table_begin(&printer.table, column_titles, COLUMN_COUNT);
        printer.table.coloured_column = COLUMN_VERDICT;
    }
    bool is_fine;
    /* The pause ends early, and the loop with it, when the reader of a pipe has gone. */
    while ((is_fine = print_available(reader, &printer, err)) && reader->follows &&
           poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLHUP}, 1, FOLLOW_MS) <= 0)
        reader_refresh(reader);
    buffer_clear(&printer.table.batch);
    runs_clear(&printer.runs);
    return is_fine;
}

static enum log_summary_format format_in(const struct config *config)
{
    return config_flag(config, OPTION_JSON)  ? LOG_SUMMARY_JSON
           : config_flag(config, OPTION_CSV) ? LOG_SUMMARY_CSV
                                             : LOG_SUMMARY_TABLE;
}

/* In the log, a jail that is still running looks like one that was killed. */
static void mark_running(struct runs *runs, const struct project *project)
{
    json_auto_t *jails = NULL;
    for (size_t i = 0; i < runs->count; i++) {
        struct run *run = runs->items[i];
        if (run->has_end)
            continue;
        const struct run *outer = runs_find(runs, span_of(run_text(run, RUN_WITHIN)));
        run->is_running = outer && outer->is_running;
        jails = jails ? jails : jail_list(project, false);
        for (size_t j = 0; j < json_array_size(jails); j++)
            run->is_running |=
                !strcmp(client_text(json_array_get(jails, j), "run"), run_text(run, RUN_ID));
    }
}

static bool print_runs(struct reader *reader, const struct invocation *invocation,
                       struct error *err)
{
    struct runs runs = {0};
    for (const struct record *record; (record = reader_next_any(reader));)
        runs_add(&runs, record, query_matches(&reader->query, record));
    mark_running(&runs, &invocation->project);
    bool is_printed = reader_check(reader, err) &&
                      (run_list_print(&runs, format_in(&invocation->config)) || fail_memory(err)) &&
                      command_flush_output(err);
    if (runs.forgotten)
        notice("warning: the oldest %" PRIu64 " runs are too many to list; see them with --until",
               runs.forgotten);
    runs_clear(&runs);
    return is_printed;
}

static void print_finding(const struct log_finding *finding, bool as_json)
{
    char place[PATH_MAX];
    text_escape(place, sizeof place, finding->place, strlen(finding->place));
    const char *kind = finding_kind_names[finding->kind];
    if (as_json)
        command_print_json(json_pack("{s:s,s:s*,s:s*,s:s}", "finding", kind, "run",
                                     finding->run[0] ? finding->run : NULL, "place",
                                     place[0] ? place : NULL, "detail", finding->text));
    else
        printf("%s: %s%s%s%s%s%s\n", kind, place, place[0] ? ": " : "",
               finding->run[0] ? "run " : "", finding->run, finding->run[0] ? ": " : "",
               finding->text);
}

static void print_findings(const struct findings *findings, bool as_json)
{
    for (enum finding_kind kind = FINDING_DAMAGE; kind <= FINDING_UNFINISHED; kind++)
        for (size_t i = 0; i < findings->count; i++)
            if (findings->items[i].kind == kind)
                print_finding(&findings->items[i], as_json);
    if (as_json)
        return;
    if (findings->unlisted)
        printf("and %" PRIu64 " more\n", findings->unlisted);
    if (!findings->is_damaged)
        printf("intact: %" PRIu64 " records of %" PRIu64 " runs\n",
               findings->records - findings->unchained, findings->runs);
}

static bool check_verifiable(const struct invocation *invocation, struct error *err)
{
    for (enum option_id id = OPTION_DENIED; id <= OPTION_CSV; id++)
        if (invocation->given.settings[id].count)
            return fail(err, "--verify checks whole logs, so it takes no --%s",
                        option_table[id].name);
    for (char **file = invocation->rest; *file; file++)
        if (text_starts_with(path_basename(*file), "violations.log"))
            return fail(err, "%s is an extract; verify the audit.log beside it", *file);
    return true;
}

static bool verify(struct reader *reader, const struct invocation *invocation, bool *is_damaged,
                   struct error *err)
{
    static struct findings findings;
    reader->findings = &findings;
    while (reader_next_any(reader))
        continue;
    reader_list_unfinished(reader, &findings);
    if (!reader_check(reader, err))
        return false;
    if (!findings.records && !findings.is_damaged)
        return fail(err, "there is no record to verify");
    print_findings(&findings, config_flag(&invocation->config, OPTION_JSON));
    *is_damaged = findings.is_damaged;
    return command_flush_output(err);
}

static bool check_one_form(const struct config *config, struct error *err)
{
    static const enum option_id rivals[][2] = {
        {OPTION_JSON, OPTION_CSV},  {OPTION_OCSF, OPTION_CSV},     {OPTION_OCSF, OPTION_SUMMARY},
        {OPTION_OCSF, OPTION_RUNS}, {OPTION_RUNS, OPTION_SUMMARY}, {OPTION_RUNS, OPTION_FOLLOW},
    };
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (config_flag(config, rivals[i][0]) && config_flag(config, rivals[i][1]))
            return fail(err, "choose --%s or --%s", option_table[rivals[i][0]].name,
                        option_table[rivals[i][1]].name);
    return true;
}

static bool act(struct reader *reader, const struct invocation *invocation, bool *is_damaged,
                struct error *err)
{
    const struct config *config = &invocation->config;
    bool verifies = config_flag(config, OPTION_VERIFY);
    reader->follows = config_flag(config, OPTION_FOLLOW);
    if (!check_one_form(config, err))
        return false;
    if (reader->follows && config_flag(config, OPTION_SUMMARY))
        return fail(err, "a --summary cannot --follow; see `sandy-net ui`");
    if ((verifies && !check_verifiable(invocation, err)) ||
        !logs_open(reader, invocation, NULL, err))
        return false;
    if (verifies)
        return verify(reader, invocation, is_damaged, err);
    if (config_flag(config, OPTION_RUNS))
        return print_runs(reader, invocation, err);
    if (config_flag(config, OPTION_SUMMARY))
        return log_summary_print(reader, format_in(config), err) && command_flush_output(err);
    return print_records(reader, config, err);
}

static int show_log(const struct invocation *invocation)
{
    struct reader reader = {0};
    struct error err;
    bool is_damaged = false;
    bool is_fine = act(&reader, invocation, &is_damaged, &err);
    reader_clear(&reader);
    return is_fine && is_damaged ? EXIT_DAMAGED : command_status(is_fine, &err);
}

const struct command command_log = {
    .name = "log",
    .summary = "show, summarise, export or verify the audit log",
    .usage = "Usage: sandy-net log [OPTIONS] [FILE...]\n\n" LOGS_HELP,
    .settings = SETTINGS_IF_USABLE,
    .run = show_log,
};
