#include "review/read/jail_filter.h"

#include <string.h>

enum {
    DIGITS_IN_A_NAME = 8
};

bool record_introduces_run(const struct record *record)
{
    return record_is(record, FIELD_KIND, "run") &&
           (record_is(record, FIELD_OP, "start") || record_is(record, FIELD_OP, "continue"));
}

static struct span default_name(const struct record *record)
{
    struct span id = record->of[FIELD_RUN];
    return (struct span){id.data, record_is_plain(id) ? SMALLER(id.length, DIGITS_IN_A_NAME) : 0};
}

/* Where release 0.2.0 has it. Inside a string the quotes would be escaped, so none can fake it. */
static struct span name_in_policy(struct span line)
{
    static const char key[] = ",\"name\":\"";
    const char *at = memmem(line.data, line.length, key, strlen(key));
    if (!at)
        return span_of("");
    struct span rest = span_from(line, (size_t)(at - line.data) + strlen(key));
    return (struct span){rest.data, json_plain_length(rest)};
}

struct span jail_name_in(const struct record *record)
{
    struct span name = record->of[FIELD_NAME];
    name = name.length ? name : name_in_policy(record->line);
    return name.length ? name : default_name(record);
}

/* The default name needs no start record, which rotation may have taken. */
static bool has_name(const struct jail_filter *filter, const struct record *record)
{
    return span_equals(default_name(record), filter->name) ||
           (record_introduces_run(record) && (span_equals(jail_name_in(record), filter->name) ||
                                              map_get(&filter->runs, record->of[FIELD_WITHIN])));
}

void jail_filter_note(struct jail_filter *filter, const struct record *record)
{
    if (!jail_filter_matches(filter, record) && has_name(filter, record))
        filter->failed |= !map_add(&filter->runs, record->of[FIELD_RUN], filter);
}

bool jail_filter_matches(const struct jail_filter *filter, const struct record *record)
{
    return !filter->name[0] || map_get(&filter->runs, record->of[FIELD_RUN]);
}

void jail_filter_clear(struct jail_filter *filter)
{
    map_clear(&filter->runs, NULL);
}
