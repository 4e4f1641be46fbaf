#include "jail/linux/init/socket_guard.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/thread.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/nested_mounts.h"
#include "jail/linux/init/socket_address.h"
#include "jail/linux/init/socket_files.h"
#include "jail/linux/init/socket_perform.h"
#include "jail/linux/init/socket_privilege.h"

#include <errno.h>
#include <linux/close_range.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 256,
    WORKER_STACK = 256 << 10,
    TICK_NS = 20 * 1000 * 1000,
    TICK_SIGNAL = SIGURG, /* ignored by default, so init's children lose nothing by the handler */
};

static struct {
    const struct view *view;
    int channel, init_channel;
    int listener; /* open to the end: without it, the workload could make a listener of its own */
    sem_t has_listener, has_started;
    int start_error;
    atomic_int workers, idle;
} guard;

static bool add_thread(void *(*body)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    pthread_t thread;
    pthread_mutex_lock(&caller_ids_lock);
    guard.idle++;
    errno = EAGAIN;
    bool started =
        guard.workers++ < MOST_WORKERS && thread_start_with(&thread, &attributes, body, NULL);
    guard.workers -= !started;
    guard.idle -= !started;
    pthread_mutex_unlock(&caller_ids_lock);
    pthread_attr_destroy(&attributes);
    return started;
}

/* The address only saves needless work here: what was bound is read from the socket afterwards. */
static void follow_bind(struct caller *caller, bool may_block)
{
    const struct seccomp_notif *notification = &caller->call.notification;
    struct call_address address;
    bool makes_file = caller->family == AF_UNIX &&
                      call_address_read(caller, caller_pointer(caller, 1),
                                        (int)notification->data.args[2], &address) &&
                      call_address_is_path(&address) && caller_is_waiting(caller);
    if (makes_file)
        socket_files_expect(fd_take(&caller->socket));
    caller_close(caller);
    notified_call_continue(guard.listener, notification->id);
    if (makes_file && may_block)
        socket_files_await_binds();
}

static void on_tick(int number)
{
    (void)number;
}

static long perform_with_ticks(const struct caller *caller, bool may_block)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
        return -ENOBUFS;
    timer_settime(timer, 0, &(struct itimerspec){{0, TICK_NS}, {0, TICK_NS}}, NULL);
    long result = socket_perform(caller, may_block);
    timer_delete(timer);
    return result;
}

/* The copy of the socket is closed before the answer, so that the caller's close is the last. */
static void serve(struct caller *caller, bool may_block)
{
    const struct seccomp_notif *notification = &caller->call.notification;
    bool is_open = caller_open(caller);
    if (is_open && notification->data.nr == SYS_connect && caller->family == AF_UNIX)
        socket_files_stop_expecting(caller->socket);
    if (is_open && notification->data.nr == SYS_mount) {
        notified_call_answer(guard.listener, notification->id,
                             may_block ? nested_mounts_perform(caller) : -ENOBUFS);
        caller_close(caller);
    } else if (is_open && notification->data.nr == SYS_bind) {
        follow_bind(caller, may_block);
    } else if (is_open && caller->call.is_alone && !call_can_reach_path(caller)) {
        caller_close(caller);
        notified_call_continue(guard.listener, notification->id);
    } else {
        long result = is_open ? perform_with_ticks(caller, may_block) : -errno;
        caller_close(caller);
        notified_call_answer(guard.listener, notification->id, result);
    }
}

/* A call may block only while another worker is free, or it could hold up the one it waits for. */
static void *serve_calls(void *unused)
{
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, TICK_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
    for (;;) {
        struct caller caller = {.listener = guard.listener, .channel = guard.channel};
        ssize_t length = recv(guard.channel, &caller.call, sizeof caller.call, 0);
        if (length < 0 && errno == EINTR)
            continue;
        if (length != sizeof caller.call)
            _exit(EXIT_REFUSED);
        serve(&caller, --guard.idle > 0 || add_thread(serve_calls));
        if (guard.idle++ >= SOCKET_GUARD_IDLE_THREADS)
            break;
    }
    guard.idle--;
    guard.workers--;
    return unused;
}

/* Init forks for `exec`, and such a child must not keep a socket of the workload open. */
static bool take_own_descriptors(void)
{
    unsigned low = (unsigned)SMALLER(guard.listener, guard.channel);
    unsigned high = (unsigned)LARGER(guard.listener, guard.channel);
    return syscall(SYS_close_range, high + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0 &&
           (low + 1 == high || syscall(SYS_close_range, low + 1, high - 1, 0) == 0) &&
           (low == 0 || syscall(SYS_close_range, 0, low - 1, 0) == 0);
}

static void await(sem_t *event)
{
    while (sem_wait(event) < 0)
        continue;
}

/* The filtered thread cannot send the listener: its sendmsg would wait for that very listener. */
static void *start_serving(void *unused)
{
    bool is_confined = confine_unreported_thread();
    await(&guard.has_listener);
    bool is_ready =
        is_confined && socket_privilege_reduce() &&
        sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = on_tick}, NULL) == 0 &&
        channel_send(guard.init_channel, MESSAGE_HANDLE, HANDLE_WRITES, guard.listener) &&
        take_own_descriptors() && socket_files_grant(guard.view);
    /* All start now, so that --pids can count on their number. */
    for (int i = 1; is_ready && i < SOCKET_GUARD_IDLE_THREADS; i++)
        is_ready = add_thread(serve_calls);
    guard.start_error = is_ready ? 0 : errno;
    sem_post(&guard.has_started);
    return is_ready ? serve_calls(unused) : NULL;
}

void socket_guard_forget(void)
{
    guard.workers = guard.idle = 0;
    pthread_mutex_init(&caller_ids_lock, NULL);
    socket_files_forget();
}

bool socket_guard_prepare(const struct view *view, int init_channel, struct error *err)
{
    guard.view = view;
    guard.init_channel = init_channel;
    sem_init(&guard.has_listener, 0, 0);
    sem_init(&guard.has_started, 0, 0);
    int ends[2];
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return fail_errno(err, "cannot guard the host's sockets");
    guard.channel = ends[0];
    AUTO_CLOSE int other_end = ends[1];
    return (channel_send(init_channel, MESSAGE_HANDLE, HANDLE_SOCKET_CALLS, other_end) &&
            add_thread(start_serving)) ||
           fail_errno(err, "cannot guard the host's sockets");
}

bool socket_guard_start(struct error *err)
{
    if ((guard.listener = confine_report_calls(true)) < 0)
        return fail_errno(err, "cannot guard the host's sockets");
    sem_post(&guard.has_listener);
    await(&guard.has_started);
    close(guard.channel);
    errno = guard.start_error;
    return !errno || fail_errno(err, "cannot guard the host's sockets");
}
