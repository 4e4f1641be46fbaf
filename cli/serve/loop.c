#include "cli/serve/loop.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/serve/change_methods.h"
#include "cli/serve/command_methods.h"
#include "cli/serve/file_methods.h"
#include "cli/serve/params.h"
#include "cli/serve/policy_methods.h"
#include "cli/serve/signals.h"
#include "cli/serve/waiters.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    GRACE_MS = 3000,           /* for pending requests, once the input has ended */
    MOST_REQUESTS_AT_ONCE = 8, /* so that a long queue of them holds no result back */
    MOST_UNUSED_INPUT = 1 << 20,
    MOST_KEPT_BYTES = 256 << 20, /* of the output of all pending requests */
};

enum {
    WATCHED_INPUT,
    WATCHED_OUTPUT,
    WATCHED_SIGNALS,
    WATCHED_WORKLOAD,
    WATCHED_EVENTS,
    WATCHED_REVIEW,
    WATCHED_CALLS,
    MOST_WATCHED = WATCHED_CALLS + SERVER_MOST_CALLS * SERVED_CALL_WATCHED_FDS,
};

struct loop {
    struct server server;
    bool has_requests;  /* the reader may hold a whole line */
    int64_t ends_at_ms; /* counts once the input has ended */
    int ending_signal;
    bool has_lost_jail, has_failed;

    /* Of this round. */
    struct served_call *calls[SERVER_MOST_CALLS];
    struct pollfd fds[MOST_WATCHED], used_fds[MOST_WATCHED];
    size_t call_count, kept_bytes;
};

static bool dispatch(struct server *server, struct request *request)
{
    static const struct {
        const char *name;
        method_handler *handle;
    } methods[] = {
        {"exec", method_exec},
        {"spawn", method_spawn},
        {"send", method_send},
        {"signal", method_signal},
        {"resize", method_resize},
        {"wait", method_wait},
        {"cancel", method_cancel},
        {"delegate", method_delegate},
        {"release", method_release},
        {"read_file", method_read_file},
        {"write_file", method_write_file},
        {"list_dir", method_list_dir},
        {"allow", method_add_rules},
        {"deny", method_add_rules},
        {"answer", method_answer},
        {"status", method_status},
        {"diff", method_diff},
        {"apply", method_apply},
        {"discard", method_discard},
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (!strcmp(request->method, methods[i].name))
            return methods[i].handle(server, request);
    return request_fail(request, FAULT_INTERNAL, "%s has no handler", request->method);
}

static bool takes_requests(const struct server *server)
{
    return !writer_is_full(&server->writer) && !server->review.child && server->jail.supervisor;
}

static void take_requests(struct loop *loop)
{
    struct server *server = &loop->server;
    for (int i = 0; i < MOST_REQUESTS_AT_ONCE && loop->has_requests && takes_requests(server);
         i++) {
        struct request request = {0};
        if (!(loop->has_requests = request_reader_next(&server->reader, &request)))
            return;
        if (!request.method || !params_check(&request) || !dispatch(server, &request))
            writer_refuse(&server->writer, request.id, request.fault, request.err.text, NULL);
        request_clear(&request);
        loop->ends_at_ms = time_monotonic_ms() + GRACE_MS;
    }
}

/* Some is read also while no request is taken, so that its end is noticed. */
static bool wants_input(const struct loop *loop)
{
    const struct request_reader *reader = &loop->server.reader;
    return !reader->has_ended &&
           (!loop->has_requests || buffer_length(&reader->bytes) < MOST_UNUSED_INPUT);
}

static void read_input(struct loop *loop)
{
    struct request_reader *reader = &loop->server.reader;
    char piece[READER_PIECE_BYTES];
    ssize_t length = read(STDIN_FILENO, piece, sizeof piece);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if ((length < 0 && errno != ECONNRESET) ||
        !request_reader_add(reader, (struct span){piece, (size_t)LARGER(length, 0)})) {
        notice("cannot read the input: %s", strerror(errno));
        loop->has_failed = true;
    }
    reader->has_ended = length <= 0;
    loop->has_requests = true;
    loop->ends_at_ms = time_monotonic_ms() + GRACE_MS;
}

static void conclude(struct server *server, struct served_call *served)
{
    /* So that the client hears of a denial before it hears of the command's end. */
    served_jail_read_events(&server->jail, server_listener(server));
    json_auto_t *result = served_call_finish(served, !server->jail.lacks_calls);
    if (served->is_cancelled)
        writer_refuse(&server->writer, served->id, FAULT_CANCELLED, "the request was cancelled",
                      NULL);
    else
        served->conclude(server, served, result);
    server_drop_call(server, served);
}

/* One that has had its turn goes to the back, or a flood of its output could starve the others. */
static void advance_calls(struct loop *loop)
{
    struct server *server = &loop->server;
    for (size_t i = 0;
         i < loop->call_count && !loop->has_lost_jail && !writer_is_full(&server->writer); i++) {
        struct served_call *served = loop->calls[i];
        const struct pollfd *fds = &loop->fds[WATCHED_CALLS + i * SERVED_CALL_WATCHED_FDS];
        if (!served_call_is_due(served, fds))
            continue;
        TAILQ_REMOVE(&server->calls, served, link);
        TAILQ_INSERT_TAIL(&server->calls, served, link);
        served->lacks_room = !served->process && loop->kept_bytes > MOST_KEPT_BYTES;
        served_call_advance(served, fds);
        if (served->call.socket < 0 && !served->is_killed &&
            (loop->has_lost_jail |= served_jail_is_ending(&server->jail)))
            return;
        if (served->call.has_ended)
            conclude(server, served);
        else if (served->process)
            command_methods_report(server, served);
    }
}

/* Returns the time when there is work that needs no event. */
static int64_t list_fds(struct loop *loop)
{
    struct server *server = &loop->server;
    struct pollfd *fds = loop->fds;
    fds[WATCHED_INPUT] = (struct pollfd){wants_input(loop) ? STDIN_FILENO : -1, POLLIN, 0};
    /* With no event asked for, poll still tells when the reader has gone. */
    fds[WATCHED_OUTPUT] =
        (struct pollfd){STDOUT_FILENO, buffer_length(&server->writer.unsent) ? POLLOUT : 0, 0};
    fds[WATCHED_SIGNALS] = (struct pollfd){server->signals, POLLIN, 0};
    fds[WATCHED_WORKLOAD] = (struct pollfd){server->jail.workload, POLLIN, 0};
    fds[WATCHED_EVENTS] = (struct pollfd){server->jail.events, POLLIN, 0};
    fds[WATCHED_REVIEW] =
        (struct pollfd){server->review.child ? server->review.pipe : -1, POLLIN, 0};
    int64_t due_ms = loop->has_requests && takes_requests(server)        ? 0
                     : server->reader.has_ended && !server->review.child ? loop->ends_at_ms
                                                                         : INT64_MAX;
    loop->call_count = loop->kept_bytes = 0;
    for (struct served_call *served = TAILQ_FIRST(&server->calls);
         served && !writer_is_full(&server->writer); served = TAILQ_NEXT(served, link)) {
        served_call_list_fds(served,
                             &fds[WATCHED_CALLS + loop->call_count * SERVED_CALL_WATCHED_FDS]);
        loop->calls[loop->call_count++] = served;
        for (size_t i = 0; i < SERVED_CALL_OUTPUTS; i++)
            loop->kept_bytes += buffer_length(&served->outputs[i].kept);
        if (served->call.has_ended || served->gives_up_ms)
            due_ms = SMALLER(due_ms, served->call.has_ended ? 0 : served->gives_up_ms);
    }
    return due_ms;
}

/* poll takes no more entries than a process may have descriptors, unused ones included. */
static bool poll_listed(struct loop *loop, int wait_ms)
{
    size_t listed = WATCHED_CALLS + loop->call_count * SERVED_CALL_WATCHED_FDS;
    nfds_t used = 0;
    for (size_t i = 0; i < listed; i++)
        if (loop->fds[i].fd >= 0)
            loop->used_fds[used++] = loop->fds[i];
    if (poll(loop->used_fds, used, wait_ms) < 0)
        return errno == EINTR;
    for (size_t i = 0, at = 0; i < listed; i++)
        if (loop->fds[i].fd >= 0)
            loop->fds[i] = loop->used_fds[at++];
    return true;
}

static void hear_signal(struct loop *loop)
{
    int number = serve_signals_take();
    if (number == SIGUSR1 && loop->server.jail.supervisor && !loop->server.jail.is_unconfined)
        kill(loop->server.jail.supervisor, number);
    else if (number && number != SIGUSR1)
        loop->ending_signal = number;
}

static void await_and_handle(struct loop *loop)
{
    struct server *server = &loop->server;
    const struct pollfd *fds = loop->fds;
    int64_t left_ms = list_fds(loop) - time_monotonic_ms();
    int wait_ms = (int)SMALLER(LARGER(left_ms, 0), INT32_MAX);
    if (!poll_listed(loop, wait_ms)) {
        notice("cannot wait for events: %s", strerror(errno));
        loop->has_failed = true;
    }
    if (fds[WATCHED_INPUT].revents)
        read_input(loop);
    if (fds[WATCHED_OUTPUT].revents & (POLLERR | POLLHUP))
        server->writer.has_failed = true;
    if (fds[WATCHED_SIGNALS].revents)
        hear_signal(loop);
    if (fds[WATCHED_WORKLOAD].revents)
        loop->has_lost_jail = read(server->jail.workload, &(char){0}, 1) <= 0;
    if (fds[WATCHED_EVENTS].revents)
        served_jail_read_events(&server->jail, server_listener(server));
    if (fds[WATCHED_REVIEW].revents && change_methods_hear(server))
        loop->ends_at_ms = time_monotonic_ms() + GRACE_MS;
    advance_calls(loop);
}

static bool has_pending_request(const struct server *server)
{
    const struct served_call *served;
    TAILQ_FOREACH (served, &server->calls, link)
        if (!served->process)
            return true;
    return server->waiter_count;
}

static bool is_over(const struct loop *loop)
{
    const struct server *server = &loop->server;
    if (loop->ending_signal || loop->has_lost_jail || loop->has_failed || server->writer.has_failed)
        return true;
    return !server->review.child &&
           (!server->jail.supervisor ||
            (server->reader.has_ended && ((!loop->has_requests && !has_pending_request(server)) ||
                                          time_monotonic_ms() >= loop->ends_at_ms)));
}

/* Spawned commands get their `exit`, so that nothing in the client waits for one. */
static void refuse_pending(struct loop *loop)
{
    struct server *server = &loop->server;
    struct error err;
    error_set(&err, "the jail has ended%s",
              server->reader.has_ended && !loop->has_lost_jail ? ", since the input has" : "");
    waiters_refuse(server, NULL, FAULT_ENDED, err.text);
    for (struct served_call *served; (served = TAILQ_FIRST(&server->calls));
         server_drop_call(server, served)) {
        writer_refuse(&server->writer, served->id, FAULT_ENDED, err.text, NULL);
        if (!served->process || writer_is_full(&server->writer))
            continue;
        served->is_killed = false;
        call_fail(&served->call, &err);
        json_auto_t *result = served_call_finish(served, false);
        served->conclude(server, served, result);
    }
    for (struct request request = {0};
         !writer_is_full(&server->writer) && request_reader_next(&server->reader, &request);
         request_clear(&request))
        writer_refuse(&server->writer, request.id, FAULT_ENDED, err.text, NULL);
}

static int end(struct loop *loop, bool has_started)
{
    struct server *server = &loop->server;
    change_methods_end(server);
    int status = served_jail_stop(&server->jail, server_listener(server));
    refuse_pending(loop);
    hear_signal(loop);
    writer_close(&server->writer, loop->ending_signal ? 0 : GRACE_MS);
    return loop->ending_signal ? EXIT_SIGNAL_BASE + loop->ending_signal
           : !has_started || loop->has_failed || server->writer.has_lost_output ? EXIT_REFUSED
           : status                                                             ? status
                    : server->earlier_status;
}

int serve_loop(const struct invocation *invocation)
{
    struct error err = {.text = "out of memory"};
    struct loop loop = {.server = {.invocation = invocation,
                                   .reader = READER_WITH_LIMIT(READER_MOST_BYTES),
                                   .ended = json_array()}};
    struct server *server = &loop.server;
    TAILQ_INIT(&server->calls);
    TAILQ_INIT(&server->waiters);
    bool has_started = served_jail_prepare(&server->jail, invocation, &err) && server->ended &&
                       (server->signals = serve_signals_open(&err)) >= 0 &&
                       served_jail_start(&server->jail, server->signals, &err);
    if (!has_started && *err.text)
        notice("%s", err.text);
    writer_open(&server->writer);
    while (has_started && !is_over(&loop)) {
        await_and_handle(&loop);
        writer_flush(&server->writer);
        take_requests(&loop);
        writer_flush(&server->writer);
    }
    int status = end(&loop, has_started);
    request_reader_clear(&server->reader);
    scopes_clear(&server->scopes);
    served_jail_clear(&server->jail);
    json_decref(server->ended);
    return status;
}
