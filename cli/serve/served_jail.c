#include "cli/serve/served_jail.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/client.h"
#include "cli/serve/signals.h"
#include "cli/serve/starter_client.h"
#include "conf/values.h"
#include "jail/builtins/builtins.h"
#include "jail/jail.h"
#include "supervisor/control/socket.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    PIECE_BYTES = 64 * 1024, /* more than a packet of events */
    MOST_PIECES_AT_ONCE = 256,
    ECHO_MS = 2000,
    MOST_CHANGES = 100000,
};

static bool choose_name(struct served_jail *jail, struct error *err)
{
    const char *given = config_value(&jail->invocation->config, OPTION_NAME);
    uint8_t random[4];
    char digits[2 * sizeof random + 1];
    if (getentropy(random, sizeof random) < 0)
        return fail_errno(err, "cannot make a name for the jail");
    text_hex(digits, random, sizeof random);
    text_format(jail->name, sizeof jail->name, "%s%s", given ? "" : "serve-",
                given ? given : digits);
    return true;
}

bool served_jail_prepare(struct served_jail *jail, const struct invocation *invocation,
                         struct error *err)
{
    const struct config *config = &invocation->config;
    uint64_t timeout_ms = value_thousandths(config_value(config, OPTION_TIMEOUT));
    bool is_unconfined = config_is(config, OPTION_IF_UNAVAILABLE, "warn") &&
                         config_is(config, OPTION_BACKEND, "native") && !jail_is_possible(err);
    *jail = (struct served_jail){
        .invocation = invocation,
        .lacks_calls =
            is_unconfined ? "without a jail" : jail_backend_for(config)->lacks_live_changes,
        .is_unconfined = is_unconfined,
        .deadline_ms = timeout_ms ? time_monotonic_ms() + (int64_t)timeout_ms : 0,
        .workload = -1,
        .control = -1,
        .events = -1,
        .event_bytes.limit = 4 << 20,
        .changes = json_array(),
    };
    jail->lacks_narrowing = jail->lacks_calls                    ? jail->lacks_calls
                            : jail_backend_for(config)->launcher ? "with this --backend"
                                                                 : NULL;
    return (jail->changes || fail_memory(err)) && choose_name(jail, err) &&
           stderr_relay_open(&jail->errors, err);
}

/* The name and the time go into both, so that a reload finds them unchanged. */
static bool copy_settings(const struct served_jail *jail, const struct config *from,
                          struct config *to, struct error *err)
{
    char seconds[32];
    long long left = LARGER(jail->deadline_ms - time_monotonic_ms(), 1);
    text_format(seconds, sizeof seconds, "%lld.%03lld", left / 1000, left % 1000);
    *to = (struct config){0};
    bool is_copied = config_merge(to, from, err);
    config_forget(to, OPTION_DETACH);
    return is_copied &&
           (config_is(from, OPTION_NAME, jail->name) ||
            config_add(to, OPTION_NAME, span_of(jail->name), "serve", err)) &&
           (!jail->deadline_ms || !jail->starts ||
            config_add(to, OPTION_TIMEOUT, span_of(seconds), "what is left of --timeout", err));
}

/* In a session of its own, the jail can neither take the client's terminal nor stop its job. */
static int supervise(const struct served_jail *jail, int channel)
{
    struct error err;
    if (setsid() < 0 || dup2(channel, STDIN_FILENO) < 0 || dup2(channel, STDOUT_FILENO) < 0 ||
        !stderr_relay_install(&jail->errors))
        return command_status(fail_errno(&err, "cannot start the jail's supervisor"), &err);
    close(channel);
    char workload[] = BUILTIN_SERVE;
    char argument[] = BUILTIN_STARTS_CALLS;
    struct invocation run = *jail->invocation;
    run.rest = (char *[]){workload, jail->lacks_calls ? argument : NULL, NULL};
    run.config = (struct config){0};
    int status = copy_settings(jail, &jail->invocation->given, &run.given, &err) &&
                         copy_settings(jail, &jail->invocation->config, &run.config, &err)
                     ? command_run.run(&run)
                     : command_status(false, &err);
    config_clear(&run.given);
    config_clear(&run.config);
    return status;
}

static bool fork_supervisor(struct served_jail *jail, struct error *err)
{
    int ends[2];
    if (!system_socket_pair(SOCK_STREAM, ends))
        return fail_errno(err, "cannot start the jail's supervisor");
    AUTO_CLOSE int far_end = ends[1];
    pid_t pid = serve_signals_fork();
    if (pid == 0) {
        close(ends[0]);
        exit(supervise(jail, far_end));
    }
    jail->workload = ends[0];
    jail->supervisor = LARGER(pid, 0);
    jail->starts++;
    return pid > 0 || fail_errno(err, "cannot start the jail's supervisor");
}

static bool await_workload(const struct served_jail *jail, int interruption, struct error *err)
{
    struct pollfd watched[] = {{.fd = jail->workload, .events = POLLIN},
                               {.fd = interruption, .events = POLLIN}};
    int ready;
    while ((ready = poll(watched, COUNT_OF(watched), -1)) < 0 && errno == EINTR)
        continue;
    *err = (struct error){0};
    if (ready < 0)
        error_set_errno(err, "cannot wait for the jail");
    if (watched[0].revents)
        return fd_read_exactly(jail->workload, &(char){0}, 1);
    kill(-jail->supervisor, SIGTERM);
    return false;
}

json_t *served_jail_ask(struct served_jail *jail, json_t *request, struct error *err)
{
    if (jail->control < 0)
        jail->control = control_connect(&jail->invocation->project, jail->name, err);
    if (jail->control < 0) {
        json_decref(request);
        return NULL;
    }
    json_t *reply = client_call(jail->control, request, err);
    if (!reply) /* or a late reply would be taken for that of the next request */
        fd_close(&jail->control);
    return reply;
}

/* Before the events begin, which would report each change once more. */
static bool repeat_changes(struct served_jail *jail, struct error *err)
{
    if (jail->has_lost_changes)
        return fail(err, "the jail has had too many live changes to repeat them");
    for (size_t i = 0; i < json_array_size(jail->changes); i++) {
        json_auto_t *reply =
            served_jail_ask(jail, json_incref(json_array_get(jail->changes, i)), err);
        if (!reply)
            return fail_within(err, "cannot repeat a live change in the new jail");
    }
    return true;
}

static bool open_events(struct served_jail *jail, struct error *err)
{
    json_auto_t *reply = served_jail_ask(jail, json_pack("{s:s}", "op", "events"), err);
    jail->events = fd_take(&jail->control);
    return reply && (fcntl(jail->events, F_SETFL, O_NONBLOCK) == 0 ||
                     fail_errno(err, "cannot follow the jail's events"));
}

bool served_jail_start(struct served_jail *jail, int interruption, struct error *err)
{
    return fork_supervisor(jail, err) && await_workload(jail, interruption, err) &&
           (jail->is_unconfined || (repeat_changes(jail, err) && open_events(jail, err)));
}

/* The supervisor logs the command and gives it stand-ins, though it cannot start it. */
static bool announce(struct served_jail *jail, const struct call_order *order, struct error *err)
{
    char name[256];
    const char *program = order->command.items[0];
    text_escape(name, sizeof name, program, strlen(program));
    json_auto_t *reply =
        served_jail_ask(jail, json_pack("{s:s,s:s}", "op", "note-command", "value", name), err);
    return reply && call_replace_secrets(jail->control, reply, order, err);
}

void served_jail_call(struct served_jail *jail, struct call *call, const struct call_order *order)
{
    struct error err;
    *call = CALL_NONE;
    int fd = jail->lacks_calls ? -1 : control_connect(&jail->invocation->project, jail->name, &err);
    if (fd >= 0 && call_announce(call, fd, order))
        call_start(call, order);
    if (fd < 0 && (!jail->lacks_calls || !(jail->is_unconfined || announce(jail, order, &err)) ||
                   !starter_client_call(call, jail->workload, order, &err)))
        call_fail(call, &err);
}

/* A workload that lives sends the byte back. The socket of one that does not soon ends. */
bool served_jail_is_ending(const struct served_jail *jail)
{
    return !jail->lacks_calls &&
           (send(jail->workload, "", 1, MSG_NOSIGNAL) < 0 ||
            (poll(&(struct pollfd){.fd = jail->workload, .events = POLLIN}, 1, ECHO_MS) > 0 &&
             !fd_read_exactly(jail->workload, &(char){0}, 1)));
}

static void take_event(struct served_jail *jail, struct span line, struct event_listener listener)
{
    json_auto_t *message = json_loadb(line.data, line.length, 0, NULL);
    void *member = json_object_iter(message);
    if (!member)
        return;
    json_t *event = json_object_iter_value(member);
    if (strcmp(json_object_iter_key(member), "change") != 0)
        listener.hear(listener.context, json_object_iter_key(member), event);
    else if (config_flag(&jail->invocation->config, OPTION_OVERLAY))
        jail->has_lost_changes |= json_array_size(jail->changes) >= MOST_CHANGES ||
                                  json_array_append(jail->changes, event) < 0;
}

void served_jail_read_events(struct served_jail *jail, struct event_listener listener)
{
    for (int round = 0; jail->events >= 0 && round < MOST_PIECES_AT_ONCE; round++) {
        char piece[PIECE_BYTES];
        ssize_t length = recv(jail->events, piece, sizeof piece, 0);
        if (length < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        buffer_add(&jail->event_bytes, piece, (size_t)LARGER(length, 0));
        jail->has_lost_changes |= jail->event_bytes.failed;
        if (jail->event_bytes.failed || (length < 0 && errno != ECONNRESET))
            notice("ending the jail: cannot read its events: %s",
                   strerror(length < 0 ? errno : ENOMEM));
        if (length <= 0 || jail->event_bytes.failed)
            fd_close(&jail->events);
        for (size_t end; (end = span_find(buffer_span(&jail->event_bytes), "\n")) <
                         buffer_length(&jail->event_bytes);
             buffer_consume(&jail->event_bytes, end + 1))
            take_event(jail, (struct span){buffer_span(&jail->event_bytes).data, end}, listener);
    }
}

/* A workload that a command has stopped sees no end of input; the supervisor then ends the jail. */
int served_jail_stop(struct served_jail *jail, struct event_listener listener)
{
    fd_close(&jail->control);
    shutdown(jail->workload, SHUT_WR);
    shutdown(jail->events, SHUT_WR);
    while (jail->events >= 0) {
        poll(&(struct pollfd){.fd = jail->events, .events = POLLIN}, 1, -1);
        served_jail_read_events(jail, listener);
    }
    int status = 0;
    while (jail->supervisor && waitpid(jail->supervisor, &status, 0) < 0 && errno == EINTR)
        continue;
    jail->supervisor = 0;
    fd_close(&jail->workload);
    buffer_clear(&jail->event_bytes);
    return exit_status_of(status);
}

void served_jail_clear(struct served_jail *jail)
{
    stderr_relay_close(&jail->errors);
    json_decref(jail->changes);
}
