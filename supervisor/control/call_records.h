/* The denials and errors of one call, for its result. They must fit into one reply. */
#pragma once

#include "audit/event.h"
#include "base/map.h"

#include <jansson.h>

/* A zeroed one is empty. */
struct call_records {
    json_t *denials, *errors;
    struct map by_fields; /* to the records in those two */
    size_t bytes[2];      /* of each, so that errors push no denial out */
    uint64_t omitted;
};

/* Ignores other events. Those that differ only in time and process become one, with a `count`. */
void call_records_add(struct call_records *records, const char *run, const struct event *event);

void call_records_report(const struct call_records *records, json_t *reply);

void call_records_clear(struct call_records *records);
