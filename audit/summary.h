/* What was blocked or failed during a run, folded into a few lines for its end. */
#pragma once

#include "audit/event.h"

enum {
    SUMMARY_MAX_LINES = 12
};

/* A zeroed summary is empty. */
struct summary {
    struct summary_line {
        char *text;
        char *fix;
        uint64_t count;
        bool is_error;
    } lines[SUMMARY_MAX_LINES];
    size_t line_count;
    uint64_t unlisted;
    uint64_t network_denials, file_denials, exec_denials, connections;
};

/* Ignores events that are neither a denial nor an error. */
void summary_add(struct summary *summary, const struct event *event);

/* Prints on stderr; nothing if the summary is empty. */
void summary_print(const struct summary *summary, const char *log_path);

void summary_clear(struct summary *summary);
