#include "supervisor/control/calls.h"

#include "base/fd.h"
#include "jail/delegation_socket.h"
#include "jail/inner.h"
#include "supervisor/control/call_limits.h"
#include "supervisor/control/call_records.h"
#include "supervisor/control/delegated_log.h"

#include <string.h>

struct call_entry {
    LIST_ENTRY(call_entry) link;
    struct calls *calls;
    size_t references; /* by its caller, its inner jail, and the calls within that */
    struct call_entry *parent;
    struct event_origin origin;
    struct call_records records;
    struct call_limits limits;
    struct inner_jail *inner; /* while that runs */

    /* Only a delegated run has these. */
    unsigned depth;
    struct delegated_log log;
};

static struct audit *audit_of(const struct calls *calls)
{
    return &calls->live->service->audit;
}

static bool is_source_of(const struct call_entry *call, const struct event *event)
{
    return call->depth && event->run && !strcmp(call->origin.run, event->run);
}

/* A call is owed the records of the runs that it has delegated too. */
static void observe(void *context, const struct event *event)
{
    struct calls *calls = context;
    struct call_entry *call;
    LIST_FOREACH (call, &calls->open, link) {
        if (!call->depth && event->call && call->origin.call == event->call)
            call_records_add(&call->records, audit_of(calls)->run, event);
        for (struct call_entry *run = is_source_of(call, event) ? call : NULL; run && run->depth;
             run = run->parent)
            call_records_add(&run->records, audit_of(calls)->run, event);
    }
}

void calls_begin(struct calls *calls)
{
    calls->host_ports = calls->plan->host_ports;
    calls->observer = (struct audit_observer){observe, calls, NULL};
    audit_add_observer(audit_of(calls), &calls->observer);
}

static struct call_entry *new_entry(struct calls *calls, struct call_entry *parent,
                                    struct error *err)
{
    struct call_entry *call = malloc(sizeof *call);
    if (!call) {
        error_set(err, "out of memory");
        return NULL;
    }
    *call = (struct call_entry){.calls = calls, .references = 1, .parent = parent};
    if (parent)
        parent->references++;
    pthread_mutex_lock(&audit_of(calls)->lock);
    LIST_INSERT_HEAD(&calls->open, call, link);
    pthread_mutex_unlock(&audit_of(calls)->lock);
    return call;
}

void calls_forget(struct call_entry *call)
{
    for (struct call_entry *parent; call && --call->references == 0; call = parent) {
        parent = call->parent;
        pthread_mutex_lock(&audit_of(call->calls)->lock);
        LIST_REMOVE(call, link);
        pthread_mutex_unlock(&audit_of(call->calls)->lock);
        call_records_clear(&call->records);
        call_limits_clear(&call->limits);
        free(call);
    }
}

static void set_origin(struct call_entry *call, struct event_origin origin, unsigned depth)
{
    pthread_mutex_lock(&audit_of(call->calls)->lock);
    call->origin = origin;
    call->depth = depth;
    pthread_mutex_unlock(&audit_of(call->calls)->lock);
}

static void end_inner(void *owner)
{
    struct call_entry *call = owner;
    call->calls->on_delegation_socket(call->calls->context, call, -1);
    int status = inner_jail_free(call->inner);
    call->inner = NULL;
    delegated_log_end(&call->log, audit_of(call->calls), status);
    calls_forget(call);
}

static void pass_delegation_socket(void *owner, int listener)
{
    struct call_entry *call = owner;
    call->calls->on_delegation_socket(call->calls->context, call, listener);
}

static bool start_inner(struct call_entry *call, bool delegates, int caller, struct error *err)
{
    struct service *service = call->calls->live->service;
    call->limits.clients->origin = call->origin;
    struct inner_start start = {.parent = call->parent ? call->parent->inner : NULL,
                                .number = call->depth ? 0 : call->origin.call,
                                .delegates = delegates,
                                .narrowed = &call->limits.own,
                                .host_ports = &call->limits.host_ports,
                                .caller = caller,
                                .loop = &service->loop,
                                .proxy = service->proxy,
                                .clients = call->limits.clients,
                                .owner = call,
                                .on_delegation_socket = pass_delegation_socket,
                                .on_end = end_inner};
    call->inner = inner_jail_start(call->calls->jail, &start, err);
    call->references += call->inner != NULL;
    return call->inner;
}

static bool connect_caller(struct call_entry *call, bool delegates, int *socket, struct error *err)
{
    int ends[2];
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return fail_errno(err, "the jail can take no further command");
    AUTO_CLOSE int jails_end = ends[0];
    AUTO_CLOSE int callers_end = ends[1];
    if (!call->limits.clients)
        jail_exec(call->calls->jail, jails_end, call->origin.call);
    else if (!start_inner(call, delegates, jails_end, err))
        return false;
    *socket = fd_take(&callers_end);
    return true;
}

static bool read_limits(const struct calls *calls, struct call_limits *limits, json_t *narrowings,
                        const struct call_entry *parent, bool is_strict, struct error *err)
{
    struct jail_limits jail = {calls->live->service->rules, live_config(calls->live),
                               &calls->plan->files.view, calls->host_ports, &calls->plan->files};
    return call_limits_read(limits, narrowings, &jail, parent ? &parent->limits : NULL, is_strict,
                            err);
}

unsigned calls_log_start(struct calls *calls, const char *program, struct error *err)
{
    struct event event = {
        .kind = EVENT_RUN, .op = "exec", .exe = program, .call = ++calls->last_number};
    if (audit_record(audit_of(calls), &event))
        return calls->last_number;
    error_set(err, "nothing runs without an audit log");
    return 0;
}

struct call_entry *calls_start(struct calls *calls, json_t *request, int *socket, struct error *err)
{
    struct call_entry *call = new_entry(calls, NULL, err);
    unsigned number =
        call && read_limits(calls, &call->limits, json_object_get(request, "narrowings"), NULL,
                            false, err)
            ? calls_log_start(calls, json_string_value(json_object_get(request, "value")), err)
            : 0;
    if (number)
        set_origin(call, (struct event_origin){.call = number}, 0);
    if (number && connect_caller(call, calls->plan->delegates, socket, err))
        return call;
    calls_forget(call);
    return NULL;
}

/* A caller can hang up and keep its run, so the connections do not tell. */
static size_t count_delegated(const struct calls *calls)
{
    size_t count = 0;
    const struct call_entry *call;
    LIST_FOREACH (call, &calls->open, link)
        count += call->depth && call->inner;
    return count;
}

static bool check_delegation(const struct call_entry *call, json_t *request, struct error *err)
{
    const struct config *config = call->calls->live->service->config;
    const char *level = json_string_value(json_object_get(request, "level"));
    if (call->parent && call->parent->depth == DELEGATION_MOST_DEPTH)
        return fail(err, "delegated runs nest at most %d deep", DELEGATION_MOST_DEPTH);
    if (count_delegated(call->calls) >= DELEGATION_MOST_AT_ONCE)
        return fail(err, "a jail can have %d delegated runs at once", DELEGATION_MOST_AT_ONCE);
    if (level && !config_is(config, OPTION_LEVEL, level) &&
        !(config_is(config, OPTION_LEVEL, "permissive") && !strcmp(level, "standard")))
        return fail(err, "--level is not available in a delegated run, which has its parent's: %s",
                    config_value(config, OPTION_LEVEL));
    return json_array_size(json_object_get(request, "narrowings")) ||
           fail(err, "the request has no narrowing");
}

static unsigned call_of_asker(const struct call_entry *parent, json_t *request)
{
    return parent ? parent->origin.call
                  : (unsigned)json_integer_value(json_object_get(request, "call"));
}

static bool begin_run(struct call_entry *call, json_t *request, struct error *err)
{
    const struct call_entry *parent = call->parent;
    struct service *service = call->calls->live->service;
    struct event_origin origin = {.call = call_of_asker(parent, request)};
    text_format(origin.within, sizeof origin.within, "%s",
                parent && parent->depth ? parent->origin.run : service->audit.run);
    if (!delegated_log_start(&call->log, service, &origin, request, err))
        return false;
    set_origin(call, origin, parent ? parent->depth + 1 : 1);
    return true;
}

struct call_entry *calls_delegate(struct calls *calls, struct call_entry *parent, json_t *request,
                                  int *socket, struct error *err)
{
    struct call_entry *call = new_entry(calls, parent, err);
    if (!call)
        return NULL;
    if (check_delegation(call, request, err) &&
        read_limits(calls, &call->limits, json_object_get(request, "narrowings"), parent, true,
                    err) &&
        begin_run(call, request, err) &&
        connect_caller(call, json_is_true(json_object_get(request, "delegate")), socket, err))
        return call;
    delegated_log_end(&call->log, audit_of(calls), -1);
    audit_record(audit_of(calls), &(struct event){.kind = EVENT_POLICY,
                                                  .verdict = VERDICT_ERROR,
                                                  .op = "delegate",
                                                  .reason = "refused",
                                                  .detail = err->text,
                                                  .call = call_of_asker(parent, request)});
    calls_forget(call);
    return NULL;
}

bool calls_check_narrowings(const struct calls *calls, json_t *narrowings, struct error *err)
{
    struct call_limits limits = {0};
    bool is_valid = read_limits(calls, &limits, narrowings, NULL, true, err);
    call_limits_clear(&limits);
    return is_valid;
}

unsigned calls_number(const struct call_entry *call)
{
    return call->origin.call;
}

void calls_report(struct calls *calls, struct call_entry *call, json_t *reply)
{
    pthread_mutex_lock(&audit_of(calls)->lock);
    call_records_report(&call->records, reply);
    pthread_mutex_unlock(&audit_of(calls)->lock);
}

/* The newest comes first in the list, so a run ends before the one that it lies in. */
void calls_end(struct calls *calls)
{
    for (struct call_entry *call = LIST_FIRST(&calls->open), *next; call; call = next) {
        /* Only one that runs is sure to be there still, when this one has let go of its parent. */
        for (next = LIST_NEXT(call, link); next && !next->inner;)
            next = LIST_NEXT(next, link);
        if (call->inner)
            end_inner(call);
    }
    if (calls->observer.observe)
        audit_remove_observer(audit_of(calls), &calls->observer);
}
