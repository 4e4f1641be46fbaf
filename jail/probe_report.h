/* What `doctor` finds out about a machine. */
#pragma once

#include "base/error.h"

#include <jansson.h>

struct check {
    const char *name;
    bool is_fine;
    const char *detail;     /* what was seen */
    const char *cost, *fix; /* if it is not fine; either may be NULL */
};

struct probe_report {
    json_t *checks;
};

void probe_report_add(struct probe_report *report, struct check check);

/*
 * Runs an attempt in a child, which may change its namespaces and filters for good. The child's
 * error, or a remark that it has left there after succeeding, comes back in `err`.
 */
bool probe_in_child(bool (*attempt)(const void *context, struct error *err), const void *context,
                    struct error *err);
