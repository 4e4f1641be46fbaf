#include "review/read/verify.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_OPEN_RUNS = 100000
};

const char *const finding_kind_names[] = {"damage", "gap", "unfinished"};

struct open_run {
    char id[24];
    uint64_t sequence;
    struct chain_hash link;
    bool is_damaged;
};

/* Damage takes the place of the last lesser finding, so that it is never left out for those. */
static struct log_finding *PRINTF_LIKE(5, 6)
    report(struct findings *findings, enum finding_kind kind, const char *run, struct place place,
           const char *format, ...)
{
    bool is_first_damage = kind == FINDING_DAMAGE && !findings->is_damaged;
    findings->is_damaged |= kind == FINDING_DAMAGE;
    findings->unlisted += findings->count == MOST_FINDINGS;
    if (findings->count == MOST_FINDINGS && !is_first_damage)
        return NULL;
    findings->count += findings->count < MOST_FINDINGS;
    struct log_finding *finding = &findings->items[findings->count - 1];
    *finding = (struct log_finding){.kind = kind};
    text_format(finding->run, sizeof finding->run, "%s", run);
    if (place.file)
        text_format(finding->place, sizeof finding->place, "%s:%" PRIu64, place.file, place.line);
    va_list args;
    va_start(args, format);
    vsnprintf(finding->text, sizeof finding->text, format, args);
    va_end(args);
    return finding;
}

void verifier_note_skip(struct verifier *verifier, struct place place, bool has_hash)
{
    report(verifier->findings, has_hash ? FINDING_DAMAGE : FINDING_GAP, "", place, "%s",
           has_hash ? "a record has been edited, and cannot be read" : "a torn or foreign line");
}

static void check_number(struct verifier *verifier, const struct record *record, const char *id,
                         struct place place)
{
    uint64_t number = record_number(record, FIELD_NUMBER);
    uint64_t expected = verifier->last_number + 1;
    verifier->has_lost_its_head |= record_is(record, FIELD_ROTATED, "true");
    bool may_be_any = !verifier->last_number && verifier->has_lost_its_head;
    if (number > expected && !may_be_any)
        report(verifier->findings, FINDING_DAMAGE, id, place,
               "run number %" PRIu64 " is missing or out of order; this is number %" PRIu64,
               expected, number);
    else if (number < expected && number != 1)
        report(verifier->findings, FINDING_DAMAGE, id, place,
               "run number %" PRIu64 " is out of order", number);
    else if (number < expected)
        report(verifier->findings, FINDING_GAP, id, place,
               "the runs are numbered from 1 again, as when logs are joined");
    verifier->last_number = number == 1 ? 1 : LARGER(verifier->last_number, number);
}

static struct open_run *open_run(struct verifier *verifier, const struct record *record,
                                 struct place place)
{
    struct open_run *run =
        verifier->open_runs.count < MOST_OPEN_RUNS ? calloc(1, sizeof *run) : NULL;
    if (!run || !map_add(&verifier->open_runs, record->of[FIELD_RUN], run)) {
        free(run);
        report(verifier->findings, FINDING_DAMAGE, "", place, "too many unfinished runs to check");
        return NULL;
    }
    record_text(record, FIELD_RUN, run->id, sizeof run->id);
    verifier->findings->runs++;
    if (record_is(record, FIELD_OP, "continue") && record_number(record, FIELD_SEQ)) {
        run->sequence = record_number(record, FIELD_SEQ) - 1;
        memcpy(run->link.hash, record->of[FIELD_PREV].data,
               SMALLER(record->of[FIELD_PREV].length, CHAIN_DIGITS));
        verifier->has_lost_its_head = true;
        bool should_be_here =
            verifier->first_number && record_number(record, FIELD_NUMBER) >= verifier->first_number;
        report(verifier->findings, should_be_here ? FINDING_DAMAGE : FINDING_GAP, run->id, place,
               should_be_here ? "its first %" PRIu64 " records are missing"
                              : "its first %" PRIu64
                                " records are in an older file, or were rotated away",
               run->sequence);
    }
    return run;
}

static bool has_right_hash(const struct open_run *run, const struct record *record)
{
    const char *key = record->of[FIELD_HASH].data - strlen(CHAIN_HASH_KEY);
    const char *end = record->of[FIELD_HASH].data + CHAIN_DIGITS + strlen("\"}");
    if (record->of[FIELD_HASH].length != CHAIN_DIGITS || key < record->line.data ||
        end != record->line.data + record->line.length ||
        memcmp(key, CHAIN_HASH_KEY, strlen(CHAIN_HASH_KEY)) != 0)
        return false;
    struct chain_hash next = hash_chain_next(
        &run->link, (struct span){record->line.data, (size_t)(key - record->line.data)});
    return record_is(record, FIELD_HASH, next.hash);
}

/* What looked missing has turned up. */
static void correct_to_reordered(struct findings *findings, const char *id, uint64_t sequence)
{
    for (struct log_finding *one = findings->items; one < findings->items + findings->count; one++)
        if (one->missing == sequence && sequence && !strcmp(one->run, id))
            text_format(one->text, sizeof one->text,
                        "record %" PRIu64 " is reordered: it belongs here, but comes later",
                        sequence);
}

static void check_link(struct findings *findings, struct open_run *run, const struct record *record,
                       struct place place)
{
    uint64_t sequence = record_number(record, FIELD_SEQ);
    uint64_t expected = run->sequence + 1;
    if (sequence == expected && has_right_hash(run, record)) {
        run->sequence = sequence;
        memcpy(run->link.hash, record->of[FIELD_HASH].data, CHAIN_DIGITS);
        return;
    }
    run->is_damaged = true;
    const char *what = sequence > expected ? "is missing"
                       : sequence && sequence < expected
                           ? "is preceded by a repeated or reordered one"
                           : "has been edited";
    struct log_finding *finding =
        report(findings, FINDING_DAMAGE, run->id, place, "record %" PRIu64 " %s", expected, what);
    if (finding && sequence > expected)
        finding->missing = expected;
}

/* Such a run has no number, so this is how it is missed if all its records are removed. */
static void expect_delegated_run(struct verifier *verifier, const struct record *record,
                                 struct place place)
{
    struct record first = {0};
    first.of[FIELD_RUN] = record->of[FIELD_DETAIL];
    if (!map_get(&verifier->open_runs, first.of[FIELD_RUN]))
        open_run(verifier, &first, place);
}

void verifier_check(struct verifier *verifier, const struct record *record, struct place place)
{
    struct findings *findings = verifier->findings;
    struct open_run *run = map_get(&verifier->open_runs, record->of[FIELD_RUN]);
    findings->records++;
    if (!run && !record->of[FIELD_SEQ].length && !record->of[FIELD_HASH].length) {
        if (verifier->last_number || record->of[FIELD_NUMBER].length)
            report(findings, FINDING_DAMAGE, "", place,
                   "a record without a chain among later ones: it has been edited or added");
        else if (!findings->unchained++)
            report(
                findings, FINDING_GAP, "", place,
                "records without a chain, as early releases wrote them; those cannot be checked");
        return;
    }
    if (!run && !(run = open_run(verifier, record, place)))
        return;
    if (run->is_damaged)
        correct_to_reordered(findings, run->id, record_number(record, FIELD_SEQ));
    else
        check_link(findings, run, record, place);
    if (!record_is(record, FIELD_KIND, "run"))
        return;
    if (record_is(record, FIELD_OP, "delegate")) {
        expect_delegated_run(verifier, record, place);
    } else if (record_is(record, FIELD_OP, "start") && !record->of[FIELD_WITHIN].length) {
        check_number(verifier, record, run->id, place);
        verifier->first_number =
            verifier->first_number ? verifier->first_number : verifier->last_number;
    } else if (record_is(record, FIELD_OP, "lost")) {
        report(findings, FINDING_GAP, run->id, place, "%" PRIu64 " records could not be written",
               record_weight(record));
    } else if (record_is(record, FIELD_OP, "end") && !run->is_damaged) {
        map_remove(&verifier->open_runs, record->of[FIELD_RUN]);
        free(run);
    }
}

static void note_unfinished(void *value, void *findings)
{
    const struct open_run *run = value;
    if (!run->is_damaged)
        report(findings, FINDING_UNFINISHED, run->id, (struct place){0},
               "intact up to record %" PRIu64
               ", but without an end; it is running, was killed, or its last records were removed",
               run->sequence);
}

void verifier_list_unfinished(const struct verifier *verifier, struct findings *findings)
{
    map_visit(&verifier->open_runs, note_unfinished, findings);
}

void verifier_clear(struct verifier *verifier)
{
    map_clear(&verifier->open_runs, free);
}
