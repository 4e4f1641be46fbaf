#include "jail/darwin/denials.h"

#include "base/fd.h"
#include "jail/darwin/backend.h"
#include "jail/darwin/tools.h"

#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    LAST_WAIT_MS = 100, /* for reports that are still on their way */
    MOST_LAST_READS = 50,
};

/* "Sandbox: touch(123) deny(1) file-write-create /some/path", then a line with the run's id. */
struct report {
    struct process who;
    char operation[64], subject[PATH_MAX];
};

static bool parse_report(const char *text, struct report *report)
{
    const char *name = strstr(text, "Sandbox: ");
    const char *verdict = name ? strstr(name, ") deny(") : NULL;
    const char *operation = verdict ? strchr(verdict + strlen(") deny("), ' ') : NULL;
    const char *end = strrchr(text, '\n');
    if (!operation || !end || end < operation)
        return false;
    name += strlen("Sandbox: ");
    const char *pid = verdict;
    while (pid > name && *pid != '(')
        pid--;
    report->who.pid = (unsigned)strtoul(pid + 1, NULL, 10);
    text_format(report->who.exe, sizeof report->who.exe, "%.*s", (int)(pid - name), name);
    struct span rest = {operation + 1, (size_t)(end - operation - 1)};
    size_t length = span_find(rest, " ");
    text_format(report->operation, sizeof report->operation, "%.*s", (int)length, rest.data);
    rest = span_from(rest, length + 1);
    return text_format(report->subject, sizeof report->subject, "%.*s", (int)rest.length,
                       rest.data);
}

static void record_write(struct denials *denials, const struct report *report)
{
    struct attempt attempt = {.op = text_ends_with(report->operation, "create")   ? FILE_CREATE
                                    : text_ends_with(report->operation, "unlink") ? FILE_REMOVE
                                    : text_ends_with(report->operation, "mode")   ? FILE_CHMOD
                                                                                  : FILE_WRITE};
    attempt.existing = attempt.op == FILE_CREATE ? 0 : S_IFREG;
    text_format(attempt.path, sizeof attempt.path, "%s", report->subject);
    struct violation violation;
    if (violations_judge(&denials->violations, &attempt, &violation))
        violations_record(&denials->violations, &attempt, &violation, &report->who);
}

/* Programs try services and settings by the dozen and do without, so those count as no denial. */
static void record(struct denials *denials, const struct report *report)
{
    char detail[PATH_MAX + 128];
    struct event event = {
        .verdict = VERDICT_DENY, .pid = report->who.pid, .exe = report->who.exe, .detail = detail};
    bool is_path = report->subject[0] == '/';
    denials->is_attached = true;
    if (!strcmp(report->subject, denials->profile))
        return;
    if (is_path && text_starts_with(report->operation, "file-write")) {
        record_write(denials, report);
        return;
    }
    if (is_path && !strcmp(report->operation, "file-read-data") &&
        !path_is_within(report->subject, "/dev")) {
        event = (struct event){EVENT_FILE,         VERDICT_DENY,
                               .op = "read",       .path = report->subject,
                               .reason = "hidden", .detail = "it is hidden",
                               .pid = event.pid,   .exe = event.exe};
    } else if (text_starts_with(report->operation, "network-") &&
               !strstr(report->subject, "/syslog")) {
        event.kind = EVENT_NET;
        event.reason = "no-proxy";
        text_format(detail, sizeof detail, "only the proxy can be reached (%s %s)",
                    report->operation, report->subject);
    } else {
        event.kind = EVENT_RUN;
        event.verdict = VERDICT_ERROR;
        event.op = "seatbelt";
        event.reason = "not-offered";
        event.fix = strcmp(report->subject, TRUSTD_SERVICE) ? NULL : "--trustd";
        denials->trustd_was_refused |= event.fix != NULL;
        text_format(detail, sizeof detail, "%s %s", report->operation, report->subject);
    }
    recorder_add(&denials->violations.log, &event);
}

static void take_lines(struct denials *denials)
{
    for (struct span rest;
         (rest = buffer_span(&denials->pending), span_find(rest, "\n") < rest.length);) {
        json_auto_t *entry = json_loadb(rest.data, span_find(rest, "\n"), 0, NULL);
        const char *text = json_string_value(json_object_get(entry, "eventMessage"));
        struct report report;
        if (text && text_ends_with(text, denials->violations.log.run) &&
            parse_report(text, &report))
            record(denials, &report);
        buffer_consume(&denials->pending, span_find(rest, "\n") + 1);
    }
}

static bool read_some(struct denials *denials)
{
    char bytes[16384];
    ssize_t length = read(denials->pipe, bytes, sizeof bytes);
    buffer_add(&denials->pending, bytes, length > 0 ? (size_t)length : 0);
    if (denials->pending.failed)
        buffer_clear(&denials->pending);
    take_lines(denials);
    return length > 0 || (length < 0 && errno == EAGAIN);
}

static void stop_reading(struct denials *denials)
{
    notice("cannot read the system's log, which needs an administrator's account\n  Seatbelt still "
           "refuses what it should, but that is not recorded.");
    watch_stop(&denials->watch);
}

static void on_input(void *owner)
{
    if (!read_some(owner))
        stop_reading(owner);
}

/* Only the kernel's messages count, or the workload could log denials of its own making. */
void denials_start(struct denials *denials, uv_loop_t *loop)
{
    char predicate[160];
    text_format(predicate, sizeof predicate,
                "processID == 0 AND eventMessage ENDSWITH \"sandy-net:%s\"",
                denials->violations.log.run);
    int ends[2] = {-1, -1};
    denials->reader = system_pipe(ends) ? fork() : -1;
    if (denials->reader == 0) {
        int nothing = open("/dev/null", O_RDWR);
        if (setpgid(0, 0) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 &&
            dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0)
            execl(log_tool, "log", "stream", "--style", "ndjson", "--predicate", predicate,
                  (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    fd_close(&ends[1]);
    denials->pipe = ends[0];
    if (denials->reader < 0 ||
        !(denials->watch = watch_start(loop, denials->pipe, (struct waker){on_input, denials})))
        stop_reading(denials);
}

bool denials_still_attaching(struct denials *denials, int ms)
{
    if (denials->watch && poll(&(struct pollfd){.fd = denials->pipe, .events = POLLIN}, 1, ms) > 0)
        on_input(denials);
    return denials->watch && !denials->is_attached;
}

void denials_finish(struct denials *denials)
{
    if (!denials->reader)
        return;
    for (int reads = 0;
         denials->watch && reads < MOST_LAST_READS &&
         poll(&(struct pollfd){.fd = denials->pipe, .events = POLLIN}, 1, LAST_WAIT_MS) > 0;
         reads++)
        if (!read_some(denials))
            stop_reading(denials);
    watch_stop(&denials->watch);
    fd_close(&denials->pipe);
    if (denials->reader > 0 && kill(denials->reader, SIGKILL) == 0)
        waitpid(denials->reader, NULL, 0);
    buffer_clear(&denials->pending);
    violations_finish(&denials->violations);
}
