#include "supervisor/control/server.h"

#include "base/base64.h"
#include "base/fd.h"
#include "base/file_broker.h"
#include "conf/ceiling.h"
#include "conf/values.h"
#include "jail/control_transport.h"
#include "jail/inner.h"
#include "proxy/host_socket.h"
#include "supervisor/control/saved_status.h"
#include "supervisor/control/socket.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    PAUSE_MS = 50, /* while descriptors have run out */
    MOST_TOLD_RULES = 200,
};

struct caller {
    LIST_ENTRY(caller) link;
    struct control *control;
    struct watch *watch;
    int fd;
    struct call_entry *call; /* the one that it has started, or NULL */
};

struct request {
    struct control *control;
    const char *op, *value, *host; /* "" if absent */
    json_t *message, *reply;
    struct error err;
    struct caller *caller;
    int socket;      /* follows the reply, unless -1 */
    unsigned handed; /* the call that takes the connection itself, or 0 */
};

static json_t *text_of(const char *bytes)
{
    char shown[PATH_MAX];
    return json_string(text_escape(shown, sizeof shown, bytes, strlen(bytes)));
}

static json_t *describe_question(const struct pending_question *question, uint64_t now_ms)
{
    return json_pack("{s:s,s:i,s:s,s:I,s:I}", "host", question->target.host.name, "port",
                     question->target.port, "exe", question->exe, "id", (json_int_t)question->id,
                     "ms_left", (json_int_t)(LARGER(question->deadline_ms, now_ms) - now_ms));
}

static json_t *list_questions(void *owner)
{
    const struct control *control = owner;
    struct service *service = control->live->service;
    struct pending_question pending[64];
    json_t *questions = json_array();
    for (size_t i = proxy_questions(service->proxy, pending, COUNT_OF(pending)); i-- > 0;)
        json_array_append_new(questions, describe_question(&pending[i], uv_now(&service->loop)));
    command_questions_list(&control->commands, questions);
    return questions;
}

static bool tell_status(struct request *request)
{
    const struct control *control = request->control;
    struct service *service = control->live->service;
    struct summary counts = audit_counts(&service->audit);
    json_t *questions = list_questions(request->control);
    json_object_set(request->reply, "terminals", control->terminals);
    if (service->audit.everything.folder >= 0)
        json_object_set_new(request->reply, "log", text_of(service->audit.everything.path));
    json_object_set_new(request->reply, "secrets",
                        json_integer((json_int_t)control->secrets->count));
    uint64_t denied = counts.network_denials + counts.file_denials + counts.exec_denials;
    uint64_t seconds = (uv_hrtime() - service->opened_at_ns) / 1000000000;
    const struct project *project = control->live->sources.project;
    return json_object_update_new(
               request->reply,
               json_pack("{s:s,s:s,s:i,s:o,s:s,s:o,s:I,s:I,s:I,s:o}", "name", control->name, "run",
                         service->audit.run, "pid", getpid(), "workspace",
                         text_of(project->workspace), "project", path_basename(project->folder),
                         "command", text_of(control->command), "uptime", (json_int_t)seconds,
                         "allowed", (json_int_t)counts.connections, "denied", (json_int_t)denied,
                         "questions", questions)) == 0 ||
           fail_memory(&request->err);
}

/* Questions are left out, since a suspended jail can take no answer. */
static void save_status(struct control *control)
{
    json_auto_t *status = json_object();
    struct request request = {.control = control, .reply = status};
    if (tell_status(&request) && json_array_clear(json_object_get(status, "questions")) == 0)
        saved_status_write(control->saved_status, status);
}

static void save_if_changed(void *owner)
{
    struct control *control = owner;
    struct summary counts = audit_counts(&control->live->service->audit);
    uint64_t total =
        counts.connections + counts.network_denials + counts.file_denials + counts.exec_denials;
    if (total != control->saved_total)
        save_status(control);
    control->saved_total = total;
}

static bool add_rules(struct request *request)
{
    bool allows = !strcmp(request->op, "allow");
    return live_add(request->control->live, allows ? OPTION_ALLOW : OPTION_DENY, request->value,
                    allows ? "sandy-net allow" : "sandy-net deny", &request->err);
}

static bool judge(struct request *request)
{
    return judge_answer(&request->control->judge, request->control->live, request->message,
                        request->reply, &request->err);
}

static bool add_port(struct request *request)
{
    struct service *service = request->control->live->service;
    bool publishes = !strcmp(request->op, "publish");
    if (!(publishes ? value_check_port_pair : value_check_port)(span_of(request->value),
                                                                &request->err))
        return false;
    if (!ceiling_check_value(request->control->live->stored.admin, service->project,
                             publishes ? OPTION_PUBLISH : OPTION_HOST_PORT,
                             (struct setting){(char *)request->value, request->op}, &request->err))
        return false;
    struct port_pair pair = value_port_pair(request->value);
    struct client_network jail = jail_network(request->control->jail);
    if (!host_forward_port(service->proxy, pair, publishes ? NULL : &jail, &request->err))
        return false;
    struct ports *known = &request->control->calls.host_ports;
    if (!publishes && known->count < COUNT_OF(known->items))
        known->items[known->count++] = pair.host;
    audit_record(&service->audit,
                 &(struct event){.kind = EVENT_POLICY, .op = request->op, .rule = request->value});
    return true;
}

static bool reload(struct request *request)
{
    AUTO_BUFFER struct buffer remarks = {0};
    if (!live_reload(request->control->live, request->value[0] ? request->value : NULL, &remarks,
                     &request->err))
        return false;
    struct span text = span_trim(buffer_span(&remarks));
    json_object_set_new(request->reply, "remarks", json_stringn(text.data, text.length));
    return true;
}

static bool save_rule(struct request *request, const char *host)
{
    struct control *control = request->control;
    bool saved =
        file_broker_ask(FILE_REQUEST_SAVE_RULE, host, &(struct file_reply){0}, &request->err);
    live_note_files(control->live);
    return saved;
}

static bool answer(struct request *request)
{
    struct live *live = request->control->live;
    const char *choice = request->value;
    struct endpoint host = {0};
    char rule[ENDPOINT_TEXT_SIZE];
    if (!value_lists("once,run,always,no", choice))
        return fail(&request->err, "the answer is once, run, always or no");
    if (command_questions_own(request->host))
        return command_questions_answer(&request->control->commands, request->host,
                                        json_object_get(request->message, "id"), choice,
                                        &request->err);
    if (!host_parse(span_of(request->host), &host.host, &request->err))
        return false;
    uint64_t waiting = proxy_question_id(live->service->proxy, host.host.name);
    json_t *meant = json_object_get(request->message, "id");
    if (waiting && meant && (uint64_t)json_integer_value(meant) != waiting)
        return fail(&request->err, "that question has ended, and another about %s waits",
                    host.host.name);
    if (!waiting)
        return fail(&request->err, "no question about %s is waiting", host.host.name);
    endpoint_format(&host, rule);
    if (!strcmp(choice, "always") && !save_rule(request, request->host))
        return false;
    if (value_lists("run,always", choice) &&
        !live_add(live, OPTION_ALLOW, rule, "sandy-net ask", &request->err))
        return false;
    audit_record(&live->service->audit, &(struct event){.kind = EVENT_POLICY,
                                                        .op = "answer",
                                                        .host = host.host.name,
                                                        .detail = choice});
    proxy_answer(live->service->proxy, host.host.name, strcmp(choice, "no") != 0);
    return true;
}

static void stop_jail(void *owner)
{
    const struct control *control = owner;
    jail_stop(control->jail);
}

static bool stop(struct request *request)
{
    stop_jail(request->control);
    return true;
}

static bool accept_events(struct request *request)
{
    return !request->control->events || fail(&request->err, "this jail has its `serve` already");
}

static void stream_events(struct caller *caller)
{
    struct control *control = caller->control;
    watch_stop(&caller->watch);
    control->events =
        event_stream_open(control->live->service, fd_take(&caller->fd),
                          (struct event_stream_owner){control, list_questions, stop_jail});
}

/* The first few, which fit into a packet. */
static bool tell_rules(struct request *request)
{
    const struct live *live = request->control->live;
    const struct config *config = live_config(live);
    for (enum option_id id = OPTION_ALLOW; id <= OPTION_DENY; id++) {
        json_t *rules = json_array();
        for (size_t i = 0; i < SMALLER(config->settings[id].count, (size_t)MOST_TOLD_RULES); i++)
            json_array_append_new(rules, text_of(config->settings[id].items[i].value));
        json_object_set_new(request->reply, option_table[id].name, rules);
    }
    return true;
}

static void note_terminal(struct control *control, json_int_t device)
{
    for (size_t i = 0; i < json_array_size(control->terminals); i++)
        if (json_integer_value(json_array_get(control->terminals, i)) == device)
            return;
    if (device)
        json_array_append_new(control->terminals, json_integer(device));
}

static void note_terminals(struct request *request)
{
    json_t *offered = json_object_get(request->message, "terminals");
    for (size_t i = 0; i < json_array_size(offered); i++)
        note_terminal(request->control, json_integer_value(json_array_get(offered, i)));
    if (json_array_size(offered))
        save_status(request->control);
}

/* The command itself goes from the caller straight to the jail. */
static bool accept_exec(struct request *request)
{
    note_terminals(request);
    request->handed = calls_log_start(&request->control->calls, request->value, &request->err);
    return request->handed;
}

static bool accept_call(struct request *request)
{
    struct caller *caller = request->caller;
    if (caller->call)
        return fail(&request->err, "a connection can start only one call");
    note_terminals(request);
    caller->call =
        calls_start(&request->control->calls, request->message, &request->socket, &request->err);
    return caller->call &&
           (json_object_update_new(request->reply,
                                   json_pack("{s:I,s:I}", "call",
                                             (json_int_t)calls_number(caller->call), "secrets",
                                             (json_int_t)request->control->secrets->count)) == 0 ||
            fail_memory(&request->err));
}

/* Where the workload of `serve` starts it. */
static bool note_command(struct request *request)
{
    json_object_set_new(request->reply, "secrets",
                        json_integer((json_int_t)request->control->secrets->count));
    return calls_log_start(&request->control->calls, request->value, &request->err);
}

static bool check_narrowings(struct request *request)
{
    return calls_check_narrowings(&request->control->calls,
                                  json_object_get(request->message, "narrowings"), &request->err);
}

static bool tell_call_records(struct request *request)
{
    if (request->caller->call)
        calls_report(&request->control->calls, request->caller->call, request->reply);
    return request->caller->call || fail(&request->err, "this connection has started no call");
}

/* For `exec`, whose arguments must not bring a real value into the jail either. */
static bool replace_secrets(struct request *request)
{
    AUTO_BUFFER struct buffer words = {0};
    AUTO_BUFFER struct buffer encoded = {0};
    if (!base64_decode(span_of(request->value), &words))
        return fail(&request->err, "the value is not Base64");
    replacements_apply(&request->control->secrets->replacements, buffer_bytes(&words),
                       buffer_length(&words));
    base64_encode(buffer_span(&words), &encoded);
    return (!encoded.failed && json_object_set_new(request->reply, "value",
                                                   json_stringn(buffer_span(&encoded).data,
                                                                buffer_length(&encoded))) == 0) ||
           fail_memory(&request->err);
}

static bool dispatch(struct request *request)
{
    static const struct {
        const char *op;
        bool (*handle)(struct request *request);
    } handlers[] = {
        {"status", tell_status},
        {"allow", add_rules},
        {"deny", add_rules},
        {"publish", add_port},
        {"host-port", add_port},
        {"reload", reload},
        {"answer", answer},
        {"stop", stop},
        {"exec", accept_exec},
        {"disguise", replace_secrets},
        {"call", accept_call},
        {"call-records", tell_call_records},
        {"check-narrowings", check_narrowings},
        {"judge", judge},
        {"events", accept_events},
        {"note-command", note_command},
        {"rules", tell_rules},
    };
    const struct config *config = request->control->live->service->config;
    const char *reason = jail_backend_for(config)->lacks_live_changes;
    if (reason && value_lists("publish,host-port,exec,call", request->op))
        return fail(&request->err, "%s is not available %s",
                    strcmp(request->op, "call") ? request->op : "exec", reason);
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (!strcmp(request->op, handlers[i].op))
            return handlers[i].handle(request);
    return fail(&request->err, "unknown request");
}

static void drop(struct caller *caller)
{
    LIST_REMOVE(caller, link);
    calls_forget(caller->call);
    watch_stop(&caller->watch);
    fd_close(&caller->fd);
    free(caller);
}

static void on_request(void *owner)
{
    struct caller *caller = owner;
    json_auto_t *message = control_receive(caller->fd);
    if (!message && errno == EAGAIN)
        return;
    struct request request = {
        caller->control,  "",          "", "", message, message ? json_object() : NULL,
        .caller = caller, .socket = -1};
    json_unpack(message, "{s:s,s?s,s?s}", "op", &request.op, "value", &request.value, "host",
                &request.host);
    bool done = message && dispatch(&request);
    json_object_set_new(request.reply, "ok", json_boolean(done));
    if (!done)
        json_object_set_new(request.reply, "error", json_string(request.err.text));
    bool answered = message && control_send(caller->fd, request.reply);
    if (done && answered && request.socket >= 0)
        answered = fd_send_packet(caller->fd, "", 1, request.socket);
    fd_close(&request.socket);
    if (answered && request.handed)
        jail_exec(caller->control->jail, caller->fd, request.handed);
    if (done && answered && !strcmp(request.op, "events"))
        stream_events(caller);
    if (request.handed || !answered || caller->fd < 0)
        drop(caller);
}

static void on_caller(void *owner);

static void listen_again(void *owner)
{
    struct control *control = owner;
    control->watch = watch_start(&control->live->service->loop, control->listener,
                                 (struct waker){on_caller, control});
}

static void on_caller(void *owner)
{
    struct control *control = owner;
    AUTO_CLOSE int fd = system_accept(control->listener);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
        watch_stop(&control->watch);
        timer_start(&control->pause, &control->live->service->loop, PAUSE_MS,
                    (struct waker){listen_again, control});
    }
    struct caller *caller =
        fd >= 0 && transport_peer_is_owner(fd) ? calloc(1, sizeof *caller) : NULL;
    if (!caller)
        return;
    *caller = (struct caller){.control = control, .fd = fd_take(&fd)};
    LIST_INSERT_HEAD(&control->callers, caller, link);
    if (!(caller->watch = watch_start(&control->live->service->loop, caller->fd,
                                      (struct waker){on_request, caller})))
        drop(caller);
}

bool control_open(struct control *control, const struct service *service, struct error *err)
{
    char own[OWN_NAME_SIZE];
    const char *name = service_name(service, own);
    if ((control->listener = control_listen(service->project, name, err)) < 0)
        return false;
    text_format(control->name, sizeof control->name, "%s", name);
    control->project = service->project;
    control->saved_status = saved_status_create(service->project, name);
    return true;
}

bool control_begin(struct control *control, struct error *err)
{
    control->delegation.calls = &control->calls;
    control->calls = (struct calls){control->live, control->jail, control->plan, delegation_serve,
                                    .context = &control->delegation};
    calls_begin(&control->calls);
    control->terminals = json_array();
    for (size_t i = 0; i < JAIL_TERMINALS; i++)
        note_terminal(control, (json_int_t)jail_terminals(control->jail)[i]);
    save_status(control);
    control->live->on_tick = (struct waker){save_if_changed, control};
    listen_again(control);
    return (control->watch || fail_errno(err, "cannot serve the control socket")) &&
           command_questions_begin(&control->commands, control->live, err);
}

void control_serve_delegation(struct control *control)
{
    int listener = jail_take_delegation_socket(control->jail);
    if (listener >= 0)
        delegation_serve(&control->delegation, NULL, listener);
}

void control_end(struct control *control)
{
    if (!control->name[0])
        return;
    control_unlink(control->project, control->name);
    event_stream_close(&control->events);
    json_decref(control->terminals);
    timer_stop(&control->pause);
    judge_clear(&control->judge);
    command_questions_end(&control->commands);
    watch_stop(&control->watch);
    fd_close(&control->listener);
    fd_close(&control->saved_status);
    for (struct caller *caller = LIST_FIRST(&control->callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, link);
        caller->fd = -1; /* left to close at exit, when the log is complete and the layers free */
        drop(caller);
    }
    delegation_end(&control->delegation);
    calls_end(&control->calls);
}
