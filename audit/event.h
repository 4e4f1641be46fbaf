/* One record of the audit log. docs/audit.md gives the format. */
#pragma once

#include "audit/json.h"

#include <time.h>

enum event_kind {
    EVENT_RUN,
    EVENT_NET,
    EVENT_DNS,
    EVENT_HTTP,
    EVENT_FILE,
    EVENT_POLICY,
    EVENT_SYSCALL,
    EVENT_EXEC,
    EVENT_CHANGE,
    EVENT_READ,
    EVENT_PROGRESS,
};

enum verdict {
    VERDICT_NONE,
    VERDICT_ALLOW,
    VERDICT_DENY,
    VERDICT_WOULD_DENY,
    VERDICT_ERROR,
};

/* A number for which 0 is a value. */
struct optional_number {
    bool present;
    uint64_t value;
};

#define SOME_NUMBER(number) ((struct optional_number){true, (uint64_t)(number)})

/* Borrows its strings. NULL, empty and 0 mean that a field does not apply. */
struct event {
    enum event_kind kind;
    enum verdict verdict;
    const char *op;
    const char *host, *addr, *via, *parent;
    uint16_t port;
    const char *path, *method;
    struct optional_number status;
    const char *rule, *reason;
    const char *detail; /* the reason, for people */
    const char *fix;    /* the option that would allow it */
    unsigned pid;
    const char *exe;
    struct optional_number bytes_up, bytes_down, ms;
    uint64_t count;
    unsigned ppid; /* the nearest ancestor that has started a program */
    const char *args, *cwd, *chain;
    struct optional_number open_up, open_down;
    uint64_t call;
    const char *within;
    const char *name, *project, *command; /* of a run */

    const char *run; /* the delegated run that it belongs to, or NULL for the log's own */

    /* The rest is not logged. */
    struct span words; /* a program's arguments, each ending in NUL, from which `args` is made */
    unsigned host_pid; /* of a program that starts */
    bool is_announced; /* the user has been told already, so the summary only counts it */
};

/* Which call and which delegated run a process belongs to. A zeroed one says: none. */
struct event_origin {
    unsigned call;
    char run[17], within[17];
};

/* The event borrows from it. */
static inline void event_set_origin(struct event *event, const struct event_origin *origin)
{
    event->call = origin->call;
    event->run = origin->run[0] ? origin->run : NULL;
    event->within = origin->within[0] ? origin->within : NULL;
}

static inline bool event_is_denial(const struct event *event)
{
    return event->verdict == VERDICT_DENY || event->verdict == VERDICT_WOULD_DENY;
}

/* A record is its start, its fields, and the chain's end. All are ASCII. */
void event_format_start(const char *run, const struct timespec *when, struct buffer *line);
void event_format_fields(const struct event *event, struct buffer *line);
