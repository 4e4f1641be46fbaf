#include "jail/probe_report.h"

#include "base/child.h"
#include "base/fd.h"

#include <string.h>

static json_t *text_or_null(const char *text)
{
    char shown[2048];
    size_t used = 0;
    struct span line;
    shown[0] = '\0';
    for (struct span rest = span_of(text ? text : "");
         used + 16 < sizeof shown && span_next_word(&rest, "\n", &line);) {
        line = span_trim(line);
        text_append(shown, sizeof shown, "%s", used ? "\n" : "");
        used = strlen(shown);
        used += strlen(text_escape(shown + used, sizeof shown - used, line.data, line.length));
    }
    return used ? json_string(shown) : NULL;
}

void probe_report_add(struct probe_report *report, struct check check)
{
    json_array_append_new(report->checks,
                          json_pack("{s:s,s:b,s:o*,s:o*,s:o*}", "name", check.name, "ok",
                                    check.is_fine, "detail", text_or_null(check.detail), "cost",
                                    check.is_fine ? NULL : text_or_null(check.cost), "fix",
                                    check.is_fine ? NULL : text_or_null(check.fix)));
}

bool probe_in_child(bool (*attempt)(const void *context, struct error *err), const void *context,
                    struct error *err)
{
    struct child child;
    *err = (struct error){0};
    if (!child_fork(&child))
        return fail_errno(err, "cannot start a process");
    if (child.pid == 0) {
        bool succeeded = attempt(context, err);
        _exit(!(fd_write_all(child.pipe, err, sizeof *err) && succeeded));
    }
    if (!fd_read_exactly(child.pipe, err, sizeof *err))
        error_set(err, "the attempt was killed");
    return child_finish(&child);
}
