/* Checks the chains and the numbers of the runs in a log. */
#pragma once

#include "audit/hash_chain.h"
#include "base/map.h"
#include "review/read/source.h"

enum finding_kind {
    FINDING_DAMAGE,     /* a record was edited, removed or moved */
    FINDING_GAP,        /* something is not there, for a reason that the log itself gives */
    FINDING_UNFINISHED, /* a run has no end: it goes on, or was killed */
};

extern const char *const finding_kind_names[];

struct log_finding {
    enum finding_kind kind;
    char run[24];
    uint64_t missing; /* the record that may yet turn up in the wrong place, or 0 */
    char place[PATH_MAX], text[200];
};

enum {
    MOST_FINDINGS = 40
};

/* Shared by all the logs that are read. Zeroed, it is empty. */
struct findings {
    struct log_finding items[MOST_FINDINGS];
    size_t count;
    uint64_t unlisted, records, runs, unchained;
    bool is_damaged;
};

/* For one log. Set `findings`, and zero the rest. */
struct verifier {
    struct findings *findings;
    struct map open_runs;
    uint64_t first_number, last_number; /* of the runs whose start was seen */
    bool has_lost_its_head;
};

void verifier_check(struct verifier *verifier, const struct record *record, struct place place);
void verifier_note_skip(struct verifier *verifier, struct place place, bool has_hash);

/* Adds the runs that have not ended so far to `findings`. */
void verifier_list_unfinished(const struct verifier *verifier, struct findings *findings);

void verifier_clear(struct verifier *verifier);
