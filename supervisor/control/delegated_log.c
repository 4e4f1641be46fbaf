#include "supervisor/control/delegated_log.h"

#include "base/exit_status.h"

#include <signal.h>
#include <string.h>

/* The workload chose all of it, so each is cut to size. */
static const char *text_of(json_t *request, const char *key, char *out, size_t size)
{
    const char *text = json_string_value(json_object_get(request, key));
    return text ? text_escape(out, size, text, strlen(text)) : NULL;
}

bool delegated_log_start(struct delegated_log *log, struct service *service,
                         struct event_origin *origin, json_t *request, struct error *err)
{
    char name[80];
    char command[256];
    char asked[512];
    uint8_t id[sizeof origin->run / 2];
    if (getentropy(id, sizeof id) < 0)
        return fail_errno(err, "cannot make an id for the run");
    text_hex(origin->run, id, sizeof id);
    AUTO_FREE char *narrowings = json_dumps(json_object_get(request, "narrowings"), JSON_COMPACT);
    struct event start = {
        .kind = EVENT_RUN,
        .op = "start",
        .path = service->project->workspace,
        .detail =
            narrowings ? text_escape(asked, sizeof asked, narrowings, strlen(narrowings)) : NULL,
        .exe = text_of(request, "value", command, sizeof command),
        .name = text_of(request, "name", name, sizeof name),
        .project = service->project->workspace};
    start.command = start.exe;
    if (!start.name)
        start.name = text_format(name, sizeof name, "%.8s", origin->run) ? name : NULL;
    log->run.origin = *origin;
    if (!audit_start_inner_run(&service->audit, &log->run, &start))
        return fail(err, "nothing runs without an audit log");
    log->began_ms = time_monotonic_ms();
    return true;
}

void delegated_log_end(struct delegated_log *log, struct audit *audit, int status)
{
    if (!log->began_ms)
        return;
    struct event end = {.kind = EVENT_RUN,
                        .op = "end",
                        .status = SOME_NUMBER(status < 0 ? EXIT_SIGNAL_BASE + SIGKILL : status),
                        .ms = SOME_NUMBER(time_monotonic_ms() - log->began_ms)};
    audit_end_inner_run(audit, &log->run, &end);
    log->began_ms = 0;
}
