#include "guard/client.h"

#include "audit/event_codec.h"
#include "base/fd.h"
#include "base/file_broker.h"
#include "base/thread.h"
#include "conf/argument_mask.h"
#include "guard/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

static void close_own_ends(struct guard *guard)
{
    int *fds[] = {&guard->orders,  &guard->events,     &guard->requests,
                  &guard->reports, &guard->calls.peer, &guard->calls.reports};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fd_close(fds[i]);
}

bool guard_start(struct guard *guard, struct error *err)
{
    int orders[2] = {-1, -1}, events[2] = {-1, -1}, requests[2] = {-1, -1};
    int peer[2] = {-1, -1}, reports[2] = {-1, -1};
    bool has_ends = system_socket_pair(SOCK_STREAM, orders) &&
                    system_socket_pair(SOCK_STREAM, events) &&
                    system_socket_pair(SOCK_STREAM, requests) &&
                    system_socket_pair(SOCK_STREAM, peer) && system_pipe(reports);
    int theirs[GUARD_FD_END - GUARD_ORDERS] = {orders[1], events[1], requests[1], peer[1],
                                               reports[1]};
    *guard = (struct guard){
        .pid = has_ends ? self_exec_spawn(GUARD_ENTRY_WORD, theirs, COUNT_OF(theirs)) : -1,
        .orders = orders[0],
        .events = events[0],
        .requests = requests[0],
        .reports = reports[0],
        .calls = {peer[0], reports[1]},
    };
    for (size_t i = 0; i < GUARD_REPORTS - GUARD_ORDERS; i++)
        fd_close(&theirs[i]);
    if (guard->pid > 0)
        return true;
    close_own_ends(guard);
    return fail_errno(err, "cannot start the file guard");
}

bool guard_instruct(struct guard *guard, struct guard_plan *plan, struct error *err)
{
    if (!guard_plan_send(guard->orders, plan))
        return fail_errno(err, "cannot send the file guard its plan");
    file_broker_connect(fd_take(&guard->requests));
    return guard->has_plan = true;
}

static bool record_event(const struct guard *guard)
{
    AUTO_CODEC struct codec message = {0};
    struct event event = {0};
    if (!codec_receive(guard->events, &message, NULL))
        return false;
    event_transfer(&message, &event);
    if (message.failed)
        return false;
    char args[ARGUMENTS_TEXT_SIZE];
    if (guard->secrets && event.kind == EVENT_EXEC && event.words.length)
        event.args = arguments_mask(guard->secrets, event.exe, event.words, args);
    audit_record(guard->audit, &event);
    return !event_is_awaited(&event) || fd_send_packet(guard->events, "", 1, -1);
}

static bool record_unlisted_call(const struct guard *guard)
{
    struct unlisted_call call;
    char detail[128];
    if (!fd_read_exactly(guard->reports, &call, sizeof call))
        return false;
    text_format(detail, sizeof detail, "the %.15s was refused the system call %.31s", call.process,
                call.name);
    notice("%s, which is not on its list; please report this", detail);
    audit_record(guard->audit, &(struct event){.kind = EVENT_RUN,
                                               .verdict = VERDICT_ERROR,
                                               .op = "unlisted-call",
                                               .detail = detail,
                                               .is_announced = true});
    return true;
}

/* Reports come first, so that none is left when the events end. */
static void *record_all(void *argument)
{
    const struct guard *guard = argument;
    struct pollfd watched[] = {{.fd = guard->reports, .events = POLLIN},
                               {.fd = guard->events, .events = POLLIN}};
    for (;;) {
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        if (watched[0].revents)
            watched[0].fd = record_unlisted_call(guard) ? guard->reports : -1;
        else if (!record_event(guard))
            break;
    }
    shutdown(guard->events, SHUT_RDWR); /* or the guard would wait for an answer */
    return NULL;
}

bool guard_start_recording(struct guard *guard, struct audit *audit, struct error *err)
{
    guard->audit = audit;
    guard->is_recording = thread_start(&guard->recorder, record_all, guard);
    if (!guard->is_recording)
        fd_close(&guard->events);
    return guard->is_recording || fail_errno(err, "cannot listen to the file guard");
}

/* False if none came. `answer` has no text if the guard has succeeded. */
static bool receive_answer(const struct guard *guard, struct error *answer)
{
    AUTO_CODEC struct codec message = {0};
    if (!codec_receive(guard->orders, &message, NULL))
        return fail_errno(answer, "lost the file guard");
    codec_error(&message, answer);
    return !message.failed;
}

bool guard_await(struct guard *guard, struct error *unconfined, struct error *err)
{
    guard->is_ready =
        receive_answer(guard, err) && (*unconfined = *err, receive_answer(guard, err));
    return guard->is_ready && !err->text[0];
}

static bool send_order(const struct guard *guard, enum guard_order order)
{
    return fd_send_packet(guard->orders, &order, sizeof order, -1);
}

bool guard_watch(struct guard *guard, struct write_notify_handles handles, struct error *err)
{
    if (send_order(guard, ORDER_WATCH) && guard_handles_send(guard->orders, handles))
        guard->is_ready = receive_answer(guard, err);
    else
        guard->is_ready = fail_errno(err, "lost the file guard");
    return guard->is_ready && !err->text[0];
}

enum guard_outcome guard_finish(struct guard *guard, bool was_launched)
{
    struct error answer;
    /* An event loop that watched the socket has made it non-blocking. */
    if (!guard->is_ready || fcntl(guard->orders, F_SETFL, 0) < 0 ||
        !send_order(guard, was_launched ? ORDER_FINISH : ORDER_ABANDON) ||
        !receive_answer(guard, &answer))
        return GUARD_LOST;
    return answer.text[0] ? GUARD_INCOMPLETE : GUARD_FINISHED;
}

void guard_stop_recording(struct guard *guard)
{
    if (!guard->is_recording)
        return;
    shutdown(guard->events, SHUT_RDWR);
    pthread_join(guard->recorder, NULL);
    guard->is_recording = false;
}

void guard_close(struct guard *guard)
{
    if (guard->pid <= 0)
        return;
    close_own_ends(guard);
    while (waitpid(guard->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    guard->pid = 0;
}
