/*
 * The audit log. Read as a log, the input must parse as jansson parses it, and be shown safely.
 * Written into a record, it must come back the same, and the verifier must notice an edit.
 */
#include "fuzz.h"

#include "review/read/verify.h"
#include "review/show/export.h"
#include "review/show/ocsf.h"
#include "review/show/row.h"
#include "review/show/tally.h"

#include <jansson.h>
#include <string.h>

static void check_shown_as(struct span value, struct span meant)
{
    AUTO_BUFFER struct buffer shown = {0};
    record_show(value, &shown);
    size_t size = 4 * meant.length + 8;
    AUTO_FREE char *expected = malloc(size);
    REQUIRE(expected);
    REQUIRE(
        span_equals(buffer_span(&shown), text_escape(expected, size, meant.data, meant.length)));
}

/* jansson also refuses what the grammar allows: huge numbers, bad UTF-8, lone surrogates. */
static void check_against_jansson(const struct record *record)
{
    json_error_t problem;
    json_auto_t *root = json_loadb(record->line.data, record->line.length,
                                   JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    REQUIRE(root || json_error_code(&problem) != json_error_invalid_syntax ||
            strstr(problem.text, "invalid Unicode"));
    for (enum field field = 0; root && field < FIELDS_KNOWN; field++) {
        if (!record->of[field].length)
            continue;
        json_t *value = json_object_get(root, field_names[field]);
        REQUIRE(value);
        if (json_is_string(value))
            check_shown_as(record->of[field],
                           (struct span){json_string_value(value), json_string_length(value)});
    }
}

static void check_row(const struct record *record)
{
    AUTO_BUFFER struct buffer row = {0};
    row_write(record, &row);
    size_t cells = 0;
    for (struct span rest = buffer_span(&row); rest.length; cells++) {
        struct span cell = {rest.data, strnlen(rest.data, rest.length)};
        REQUIRE(is_harmless(cell));
        rest = span_from(rest, cell.length + 1);
    }
    REQUIRE(cells == COLUMN_COUNT);
}

static void check_csv(const struct record *record)
{
    AUTO_BUFFER struct buffer csv = {0};
    export_csv(record, &csv);
    struct span line = {buffer_span(&csv).data, buffer_length(&csv) - strlen("\r\n")};
    REQUIRE(is_harmless(line));
    size_t cells = 1;
    bool is_quoted = false;
    for (size_t i = 0; i < line.length; i++) {
        bool opens_cell = !is_quoted && line.data[i] == '"' && (!i || line.data[i - 1] == ',');
        REQUIRE(!opens_cell || !strchr("=+-@", line.data[i + 1]));
        is_quoted ^= line.data[i] == '"';
        cells += !is_quoted && line.data[i] == ',';
    }
    REQUIRE(!is_quoted && cells == FIELDS_IN_CSV);
}

static void check_json(const struct record *record)
{
    AUTO_BUFFER struct buffer json = {0};
    export_json(record, &json);
    struct span line = {buffer_span(&json).data, buffer_length(&json) - 1};
    for (size_t i = 0; i < line.length; i++)
        REQUIRE(line.data[i] >= ' ' && line.data[i] <= '~');
    struct record again;
    REQUIRE(record_parse(line, &again));
    REQUIRE(again.time_ms == record->time_ms && again.verdict == record->verdict);
}

static void check_ocsf(const struct record *record, const struct run *run)
{
    AUTO_BUFFER struct buffer event = {0};
    ocsf_write(record, run, "1.0", &event);
    json_error_t problem;
    json_auto_t *given = json_loadb(record->line.data, record->line.length,
                                    JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    json_auto_t *written = json_loadb(buffer_span(&event).data, buffer_length(&event),
                                      JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    REQUIRE(written || !given);
}

/* Its list is too large to be zeroed for every input, and only the counted part is read. */
static struct findings *no_findings(void)
{
    static struct findings findings;
    findings.count = 0;
    findings.unlisted = findings.records = findings.runs = findings.unchained = 0;
    findings.is_damaged = false;
    return &findings;
}

static void check_findings(const struct findings *findings)
{
    bool lists_damage = false;
    for (size_t i = 0; i < findings->count; i++) {
        REQUIRE(is_harmless(span_of(findings->items[i].run)));
        lists_damage |= findings->items[i].kind == FINDING_DAMAGE;
    }
    REQUIRE(lists_damage == findings->is_damaged);
}

static void check_groups(const struct tally *tally)
{
    for (const struct groups *groups = tally->of; groups < tally->of + GROUPING_COUNT; groups++) {
        uint64_t records = 0;
        for (size_t i = 0; i < groups->count; i++) {
            REQUIRE(is_harmless(span_of(groups->items[i]->name)));
            records += groups->items[i]->counts.records;
        }
        REQUIRE(records <= tally->total.records);
    }
}

static void read_as_log(struct span input)
{
    struct verifier verifier = {.findings = no_findings()};
    struct tally tally = {0};
    struct runs runs = {.most = 4};
    struct place place = {"log", 1};
    for (struct span line; span_next_word(&input, "\n", &line); place.line++) {
        AUTO_FREE char *copy = exact_copy(line);
        line.data = copy;
        struct record record;
        if (!record_parse(line, &record) && !record_salvage(line, &record)) {
            verifier_note_skip(&verifier, place, false);
            continue;
        }
        check_against_jansson(&record);
        check_row(&record);
        check_csv(&record);
        check_json(&record);
        check_ocsf(&record, runs_add(&runs, &record, true));
        verifier_check(&verifier, &record, place);
        tally_add(&tally, &record);
    }
    verifier_list_unfinished(&verifier, verifier.findings);
    check_findings(verifier.findings);
    check_groups(&tally);
    verifier_clear(&verifier);
    tally_clear(&tally);
    REQUIRE(runs.count <= runs.most && runs.count == runs.by_id.count);
    runs_clear(&runs);
}

static void write_first_record(const char *detail, struct buffer *line)
{
    event_format_start("0123456789abcdef", &(struct timespec){.tv_sec = 1700000000}, line);
    event_format_fields(&(struct event){.kind = EVENT_NET, .detail = detail}, line);
    json_add_number(line, "seq", 1);
    struct chain_hash link = hash_chain_next(&(struct chain_hash){{0}}, buffer_span(line));
    buffer_format(line, CHAIN_HASH_KEY "%s\"}", link.hash);
}

static bool is_intact(struct span line, struct record *record)
{
    if (!record_parse(line, record))
        return false;
    struct verifier verifier = {.findings = no_findings()};
    verifier_check(&verifier, record, (struct place){"log", 1});
    verifier_clear(&verifier);
    return !verifier.findings->is_damaged;
}

static void write_as_record(struct span input)
{
    AUTO_FREE char *detail = strndup(input.data, SMALLER(input.length, 64));
    REQUIRE(detail);
    AUTO_BUFFER struct buffer line = {0};
    write_first_record(detail, &line);
    struct record record;
    REQUIRE(is_intact(buffer_span(&line), &record));
    check_shown_as(record.of[FIELD_DETAIL], span_of(detail));

    size_t bit = choice_from(input, 8 * buffer_length(&line));
    ((uint8_t *)buffer_bytes(&line))[bit / 8] ^= (uint8_t)(1 << bit % 8);
    REQUIRE(!is_intact(buffer_span(&line), &record));
}

void fuzz_log(struct span input)
{
    read_as_log(input);
    write_as_record(input);
}
