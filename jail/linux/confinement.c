#include "jail/confinement.h"

#include "base/fd.h"
#include "base/thread.h"
#include "jail/linux/filter.h"
#include "jail/linux/supervisor_files.h"

#include "seccomp_filters.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>

/* One for the process. It answers the calls of the other one. */
static struct answerer {
    struct unlisted_calls calls;
    const char *other_process;
    bool is_running, is_reported[1024];
} answerer;

static void report(int number)
{
    struct unlisted_call call = {0};
    size_t index = SMALLER((size_t)number, COUNT_OF(answerer.is_reported) - 1);
    if (answerer.is_reported[index])
        return;
    text_format(call.process, sizeof call.process, "%s", answerer.other_process);
    if (index < COUNT_OF(call_names) && call_names[index][0])
        text_format(call.name, sizeof call.name, "%s", call_names[index]);
    else
        text_format(call.name, sizeof call.name, "number %d", number);
    answerer.is_reported[index] = fd_write_all(answerer.calls.reports, &call, sizeof call);
}

/* Should this end early, the kernel gives the same answer, without a record. */
static void *answer_calls(void *unused)
{
    AUTO_CLOSE int listener = -1;
    bool has_listener =
        fd_receive_packet(answerer.calls.peer, &(char){0}, 1, &listener) && listener >= 0;
    struct pollfd watched = {.fd = listener, .events = POLLIN};
    while (has_listener && (poll(&watched, 1, -1) < 0 || watched.revents == POLLIN)) {
        struct seccomp_notif request = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
            continue; /* the caller was interrupted or killed */
        report(request.data.nr);
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
                  &(struct seccomp_notif_resp){.id = request.id, .error = -ENOSYS}) < 0 &&
            errno != ENOENT)
            break;
    }
    return unused;
}

/*
 * The thread starts first, so that neither process needs a call that only the other can answer in
 * order to start answering. Where another program holds the one listener, as on WSL2, unlisted
 * calls still fail, but go unrecorded.
 */
static bool load_allow_list(const struct sock_filter *filter, size_t count,
                            struct unlisted_calls calls, const char *other_process)
{
    pthread_t thread;
    answerer.calls = calls;
    answerer.other_process = other_process;
    if (!thread_start(&thread, answer_calls, NULL))
        return false;
    answerer.is_running = true;
    pthread_detach(thread);
    const unsigned long all_threads = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    AUTO_CLOSE int listener =
        filter_load(filter, count, all_threads | SECCOMP_FILTER_FLAG_NEW_LISTENER);
    return (listener >= 0 || (errno == EBUSY && filter_load(filter, count, all_threads) == 0)) &&
           (fd_send_packet(calls.peer, "", 1, listener) || errno == EPIPE);
}

/* Not dumpable, so that the user's other processes cannot read or trace this one. */
static bool isolate_process(void)
{
    return prctl(PR_SET_DUMPABLE, 0UL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0;
}

/* The other process would wait for ever for an answer from a listener that lay in the socket. */
static bool give_up(struct unlisted_calls calls, const char *process, struct error *err)
{
    error_set_errno(err, "cannot confine the %s", process);
    if (!answerer.is_running) {
        fd_close(&calls.peer);
        fd_close(&calls.reports);
    }
    return false;
}

bool confine_supervisor(const struct supervisor_access *access, struct unlisted_calls calls,
                        struct error *err)
{
    return (isolate_process() && supervisor_files_restrict(access) &&
            load_allow_list(supervisor_filter, COUNT_OF(supervisor_filter), calls, "file guard")) ||
           give_up(calls, "supervisor", err);
}

bool confine_file_guard(struct unlisted_calls calls, struct error *err)
{
    return (isolate_process() &&
            load_allow_list(file_guard_filter, COUNT_OF(file_guard_filter), calls, "supervisor")) ||
           give_up(calls, "file guard", err);
}
