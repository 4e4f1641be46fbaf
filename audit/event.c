#include "audit/event.h"

enum {
    FORMAT_VERSION = 1
};

static const char *const kind_names[] = {
    [EVENT_RUN] = "run",         [EVENT_NET] = "net",           [EVENT_DNS] = "dns",
    [EVENT_HTTP] = "http",       [EVENT_FILE] = "file",         [EVENT_POLICY] = "policy",
    [EVENT_SYSCALL] = "syscall", [EVENT_EXEC] = "exec",         [EVENT_CHANGE] = "change",
    [EVENT_READ] = "read",       [EVENT_PROGRESS] = "progress",
};

static const char *const verdict_names[] = {
    [VERDICT_ALLOW] = "allow",
    [VERDICT_DENY] = "deny",
    [VERDICT_WOULD_DENY] = "would-deny",
    [VERDICT_ERROR] = "error",
};

static void add_number(struct buffer *line, const char *key, struct optional_number number)
{
    if (number.present)
        json_add_number(line, key, number.value);
}

static struct optional_number unless_zero(uint64_t value)
{
    return (struct optional_number){value != 0, value};
}

void event_format_start(const char *run, const struct timespec *when, struct buffer *line)
{
    struct tm utc;
    gmtime_r(&when->tv_sec, &utc);
    buffer_format(line, "{\"v\":%d,\"ts\":\"%04d-%02d-%02dT%02d:%02d:%02d.%03ldZ\"", FORMAT_VERSION,
                  utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min,
                  utc.tm_sec, when->tv_nsec / 1000000);
    json_add_text(line, "run", run);
}

void event_format_fields(const struct event *event, struct buffer *line)
{
    json_add_text(line, "kind", kind_names[event->kind]);
    json_add_text(line, "verdict", verdict_names[event->verdict]);
    json_add_text(line, "op", event->op);
    json_add_text(line, "host", event->host);
    add_number(line, "port", unless_zero(event->port));
    json_add_text(line, "addr", event->addr);
    json_add_text(line, "via", event->via);
    json_add_text(line, "parent", event->parent);
    json_add_text(line, "method", event->method);
    json_add_text(line, "path", event->path);
    add_number(line, "status", event->status);
    json_add_text(line, "rule", event->rule);
    json_add_text(line, "reason", event->reason);
    json_add_text(line, "detail", event->detail);
    json_add_text(line, "fix", event->fix);
    add_number(line, "pid", unless_zero(event->pid));
    add_number(line, "ppid", unless_zero(event->ppid));
    json_add_text(line, "exe", event->exe);
    json_add_text(line, "args", event->args);
    json_add_text(line, "cwd", event->cwd);
    json_add_text(line, "chain", event->chain);
    add_number(line, "bytes_up", event->bytes_up);
    add_number(line, "bytes_down", event->bytes_down);
    add_number(line, "open_up", event->open_up);
    add_number(line, "open_down", event->open_down);
    add_number(line, "ms", event->ms);
    add_number(line, "call", unless_zero(event->call));
    json_add_text(line, "within", event->within);
    json_add_text(line, "name", event->name);
    json_add_text(line, "project", event->project);
    json_add_text(line, "command", event->command);
    add_number(line, "count", unless_zero(event->count));
}
