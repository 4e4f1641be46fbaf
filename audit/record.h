/*
 * One line of the log, parsed in place. A general JSON library would build a tree for each, and
 * take fifteen times as long; docs/performance.md has the measurement.
 */
#pragma once

#include "audit/event.h"

/* In the order of the columns of CSV. */
enum field {
    FIELD_TS,
    FIELD_RUN,
    FIELD_KIND,
    FIELD_VERDICT,
    FIELD_OP,
    FIELD_HOST,
    FIELD_PORT,
    FIELD_ADDR,
    FIELD_VIA,
    FIELD_PARENT,
    FIELD_METHOD,
    FIELD_PATH,
    FIELD_STATUS,
    FIELD_RULE,
    FIELD_REASON,
    FIELD_DETAIL,
    FIELD_FIX,
    FIELD_PID,
    FIELD_EXE,
    FIELD_BYTES_UP,
    FIELD_BYTES_DOWN,
    FIELD_MS,
    FIELD_COUNT,
    FIELD_SEQ,
    FIELD_NUMBER,
    FIELD_USER,
    FIELD_LEVEL,
    FIELD_PPID,
    FIELD_ARGS,
    FIELD_CWD,
    FIELD_CHAIN,
    FIELD_CALL,
    FIELD_WITHIN,
    FIELD_NAME,
    FIELD_PROJECT,
    FIELD_COMMAND,
    FIELD_OPEN_UP,
    FIELD_OPEN_DOWN,
    FIELDS_IN_CSV,
    FIELD_V = FIELDS_IN_CSV,
    FIELD_HASH,
    FIELD_PREV,
    FIELD_ROTATED,
    FIELD_LATEST,
    FIELDS_KNOWN,
};

extern const char *const field_names[FIELDS_KNOWN];

/* Borrows the line. */
struct record {
    struct span line;
    struct span of[FIELDS_KNOWN]; /* as written, without quotes; empty if absent */
    enum verdict verdict;
    int64_t time_ms;
};

/* False unless the line is one JSON object with a version, a time and a kind. */
MUST_USE bool record_parse(struct span line, struct record *record);

/* The same, but also finds a record that was written right behind a torn one. */
MUST_USE bool record_salvage(struct span line, struct record *record);

static inline bool record_is(const struct record *record, enum field field, const char *text)
{
    size_t length = __builtin_strlen(text);
    return record->of[field].length == length &&
           !__builtin_memcmp(record->of[field].data, text, length);
}

/* 0 if the field is absent or no number. */
uint64_t record_number(const struct record *record, enum field field);

/* How many events the record stands for. */
uint64_t record_weight(const struct record *record);

/* Whether a value is safe to show as it is. */
bool record_is_plain(struct span value);

/* Appends a value, decoded and then made safe to show, as by text_escape. */
void record_show(struct span value, struct buffer *out);

/* The same into a string. Returns `out`. */
char *record_text(const struct record *record, enum field field, char *out, size_t size);

/* RFC 3339; the time of day, or its seconds, and the zone may be left out. UTC is the default. */
MUST_USE bool time_parse(struct span text, int64_t *time_ms);

enum {
    TIME_TEXT_SIZE = 32
};
char *time_format(int64_t time_ms, char out[TIME_TEXT_SIZE]);
