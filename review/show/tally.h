/* Counts records by destination, file, process and program, in bounded memory. */
#pragma once

#include "audit/record.h"
#include "base/map.h"

struct counts {
    uint64_t allowed; /* connections */
    uint64_t requests, denied, would_deny, failed, bytes_up, bytes_down;
    uint64_t programs, changes, reads; /* that went ahead */
    uint64_t held;                     /* the denials that are changes which stayed in the jail */
    uint64_t open_up, open_down; /* how many of the bytes are of connections that have not closed */
    int64_t first_ms, last_ms;
    uint64_t records;
};

/* All text is safe to show. */
struct group {
    struct counts counts;
    char *process, *reason, *fix; /* those of its denials, a line each; NULL without one */
    char name[];
};

struct groups {
    struct map by_name;
    struct group **items;
    size_t count;
};

enum grouping {
    BY_DESTINATION,
    BY_FILE,    /* that was refused */
    BY_PROCESS, /* that connected, or was refused something */
    BY_PROGRAM, /* that was started, or refused */
    BY_CREATED,
    BY_CHANGED,
    BY_REMOVED,
    BY_READ,
    BY_SYSCALL,
    GROUPING_COUNT,
};

extern const char *const grouping_names[GROUPING_COUNT];

/* A zeroed one is empty. */
struct tally {
    struct counts total;
    struct groups of[GROUPING_COUNT];
    struct buffer scratch;
    bool failed; /* memory ran out */
};

void counts_add(struct counts *counts, const struct record *record);
void tally_add(struct tally *tally, const struct record *record);

/* Programs, changes and reads together. A group has only one of them. */
uint64_t counts_actions(const struct counts *counts);

/* Each puts the largest first. */
void groups_sort_by_denials(struct groups *groups);
void groups_sort_by_bytes_sent(struct groups *groups);

/* The worst of them, for a colour. */
enum verdict counts_verdict(const struct counts *counts);

#define COUNTS_CSV_TITLES "allowed,requests,denied,would_deny,failed,bytes_up,bytes_down,first,last"

/* Appends the counts, the sizes and the times, with `separator` between them. */
void counts_write_cells(const struct counts *counts, char separator, bool is_for_people,
                        struct buffer *out);

/* Appends the counts as members of a JSON object, each with a comma before it. */
void counts_write_json(const struct counts *counts, struct buffer *out);

void tally_clear(struct tally *tally);
