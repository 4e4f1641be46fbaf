#include "audit/summary.h"

#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    LINE_SIZE = 1024
};

static bool is_about_file(const struct event *event)
{
    return event->kind == EVENT_FILE || event->kind == EVENT_READ;
}

static void describe(const struct event *event, char *line)
{
    static const char *const verbs[] = {
        [VERDICT_DENY] = "blocked",
        [VERDICT_WOULD_DENY] = "would block",
        [VERDICT_ERROR] = "failed",
    };
    char raw[LINE_SIZE];
    bool was_sent = event->reason && !strcmp(event->reason, "secret-withheld");
    text_format(raw, sizeof raw, "%s", was_sent ? "withheld a secret from" : verbs[event->verdict]);
    if (is_about_file(event)) {
        text_append(raw, sizeof raw, " %s %s", event->op, event->path ? event->path : "...");
    } else if (event->kind == EVENT_EXEC) {
        text_append(raw, sizeof raw, " the program %s", event->exe ? event->exe : "...");
    } else if (event->kind == EVENT_SYSCALL) {
        text_format(raw, sizeof raw, "blocked the system call %s", event->op);
    } else if (event->kind == EVENT_POLICY && event->op && !strcmp(event->op, "delegate")) {
        text_format(raw, sizeof raw, "refused a delegated run");
    } else if (event->host && *event->host) {
        if (event->method)
            text_append(raw, sizeof raw, " %s", event->method);
        bool bracketed = event->port && strchr(event->host, ':');
        text_append(raw, sizeof raw, bracketed ? " [%s]" : " %s", event->host);
        if (event->port)
            text_append(raw, sizeof raw, ":%u", event->port);
        if (event->method)
            text_append(raw, sizeof raw, "%.200s", event->path);
    } else {
        text_append(raw, sizeof raw, " a connection");
    }
    text_append(raw, sizeof raw, ": %s", event->detail ? event->detail : event->reason);
    text_escape(line, LINE_SIZE, raw, strlen(raw));
}

/* A denial comes with its fix, so it is worth more than a failure. */
static bool drop_an_error(struct summary *summary)
{
    for (size_t i = summary->line_count; i-- > 0;) {
        struct summary_line *line = &summary->lines[i];
        if (!line->is_error)
            continue;
        summary->unlisted += line->count;
        free(line->text);
        free(line->fix);
        memmove(line, line + 1, (--summary->line_count - i) * sizeof *line);
        return true;
    }
    return false;
}

static struct summary_line *line_for(struct summary *summary, const struct event *event)
{
    char text[LINE_SIZE];
    describe(event, text);
    for (size_t i = 0; i < summary->line_count; i++)
        if (!strcmp(summary->lines[i].text, text))
            return &summary->lines[i];
    bool is_error = event->verdict == VERDICT_ERROR;
    if (summary->line_count == SUMMARY_MAX_LINES && (is_error || !drop_an_error(summary)))
        return NULL;

    struct summary_line *line = &summary->lines[summary->line_count];
    *line = (struct summary_line){.text = strdup(text), .is_error = is_error};
    if (!line->text)
        return NULL;
    if (event->fix && *event->fix)
        line->fix = strdup(text_escape(text, sizeof text, event->fix, strlen(event->fix)));
    summary->line_count++;
    return line;
}

void summary_add(struct summary *summary, const struct event *event)
{
    summary->connections += event->kind == EVENT_NET && event->op && !strcmp(event->op, "open");
    if (event->verdict == VERDICT_NONE || event->verdict == VERDICT_ALLOW ||
        event->kind == EVENT_RUN)
        return;
    if (event->verdict == VERDICT_DENY && event->kind == EVENT_EXEC)
        summary->exec_denials++;
    else if (event->verdict == VERDICT_DENY)
        ++*(is_about_file(event) ? &summary->file_denials : &summary->network_denials);
    if (event->is_announced || (event->reason && !strcmp(event->reason, "has-fallback")))
        return;
    struct summary_line *line = line_for(summary, event);
    *(line ? &line->count : &summary->unlisted) += LARGER(event->count, 1);
}

void summary_print(const struct summary *summary, const char *log_path)
{
    for (size_t i = 0; i < summary->line_count; i++) {
        const struct summary_line *line = &summary->lines[i];
        char times[32] = "";
        if (line->count > 1)
            text_format(times, sizeof times, " (%" PRIu64 " times)", line->count);
        notice("%s%s%s%s", line->text, times, line->fix ? "\n  to allow it: " : "",
               line->fix ? line->fix : "");
    }
    if (summary->unlisted)
        notice("and %" PRIu64 " more", summary->unlisted);
    if (summary->line_count || summary->unlisted)
        notice("full log: %s", log_path);
}

void summary_clear(struct summary *summary)
{
    for (size_t i = 0; i < summary->line_count; i++) {
        free(summary->lines[i].text);
        free(summary->lines[i].fix);
    }
    *summary = (struct summary){0};
}
