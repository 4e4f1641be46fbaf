/* Writes an overview as the JSON that the page reads. script/types.d.ts has its shape. */
#pragma once

#include "review/page/overview.h"

/* What the user asked to see. */
struct view_scope {
    const char *title;
    char filter[2048]; /* the options, as they could be typed */
};

/* With all runs together, and the details of as many of the latest runs as fit a report. */
void view_write_report(struct overview *overview, const struct view_scope *scope,
                       struct buffer *out);

/* With all runs together if `run` is empty, and else with `detail`, which may be NULL, as while it
 * `is_searching` for it. */
void view_write_live(struct overview *overview, const struct view_scope *scope, struct span run,
                     struct activity *detail, bool is_searching, struct buffer *out);
