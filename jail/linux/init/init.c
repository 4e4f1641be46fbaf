#include "jail/linux/init/init.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/init/call_server.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/handles.h"
#include "jail/linux/init/inner_init.h"
#include "jail/linux/init/mounts.h"
#include "jail/linux/init/nested_root.h"
#include "jail/linux/init/network.h"
#include "jail/linux/init/remount_watch.h"
#include "jail/linux/init/shared_home.h"
#include "jail/linux/init/signals.h"
#include "jail/linux/init/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 2 /* between TERM and KILL */
};

struct init {
    const struct init_adopter *adopter; /* NULL if init builds the jail itself */
    struct init_plan plan;
    struct network_builder network;
    struct workload workload;
    int channel, clock, signals;
    bool is_stopping, sent_term;
};

/*
 * Not dumpable, so that the workload cannot trace init or open its descriptors. A supervisor that
 * died before this sends no launch.
 */
static bool isolate_self(struct error *err)
{
    system_set_process_name("sandy-net-init");
    return (prctl(PR_SET_DUMPABLE, 0UL) == 0 &&
            prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL) == 0 &&
            syscall(SYS_close_range, INIT_PLAN_FD + 1, ~0U, 0) == 0) ||
           fail_errno(err, "cannot tie the jail to its supervisor");
}

static bool receive_plan(struct init *init, struct error *err)
{
    AUTO_CLOSE int socket = INIT_PLAN_FD;
    if (!init_plan_receive(socket, &init->plan))
        return fail_errno(err, "cannot receive the jail's plan");
    network_open_doors(&init->network, &init->plan.settings);
    return true;
}

static bool start_remounting(struct init *init, struct held_mounts held, struct error *err)
{
    struct remount_sockets sockets = {.restored_covers = -1, .channel = init->channel};
    if ((held.store >= 0 && !handles_connect(init->channel, HANDLE_HELD_MOUNTS, &held.socket)) ||
        !handles_connect(init->channel, HANDLE_LAYER_CONTEXTS, &sockets.layer_contexts) ||
        (init->plan.settings.allows_namespaces &&
         !handles_connect(init->channel, HANDLE_RESTORED_COVERS, &sockets.restored_covers)) ||
        !handles_connect(init->channel, HANDLE_NAME_EVENTS, &sockets.name_events) ||
        !inner_init_offer(&init->plan, init->channel, &sockets))
        return fail_errno(err, "cannot connect the jail to its file guard");
    return remount_watch_start(&init->plan.view, held, sockets, err);
}

static bool build_surroundings(struct init *init, struct error *err)
{
    struct init_plan *plan = &init->plan;
    struct held_mounts held;
    return network_begin(&init->network, init->channel, err) && receive_plan(init, err) &&
           streams_reopen(plan->settings.streams, err) && kept_fds_reopen(&plan->kept, err) &&
           mounts_build(plan, &held, err) && network_enter(&init->network, err) &&
           (!plan->settings.allows_namespaces || nested_root_enter(plan->directory, err)) &&
           program_barrier_add(&plan->programs, &plan->commands, &plan->search, &plan->view, err) &&
           start_remounting(init, held, err);
}

static bool build(struct init *init, struct error *err)
{
    static const int heard[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU};
    struct init_plan *plan = &init->plan;
    if (!isolate_self(err) ||
        !(init->adopter ? init->adopter->adopt(plan, err) : build_surroundings(init, err)) ||
        !handles_give_views(plan, init->channel, err) ||
        !handles_confine(plan, init->channel, err) || !workload_prepare(plan, &init->workload, err))
        return false;
    streams_leave_to_workload(plan->settings.streams);
    kept_fds_leave_to_workload(&plan->kept);
    if ((init->clock = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0)
        return fail_errno(err, "cannot make the jail's timer");
    init->signals = signals_open(heard, COUNT_OF(heard), SFD_NONBLOCK);
    return init->signals >= 0 || fail_errno(err, "cannot watch the jail's signals");
}

/* Only the kernel's own signals count, except for a shell that asks for the terminal itself. */
static void report_signals(const struct init *init)
{
    struct signalfd_siginfo info;
    while (read(init->signals, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number != SIGCHLD && info.ssi_code == SI_KERNEL)
            channel_send(init->channel, MESSAGE_TERMINAL, number, -1);
        else if ((number == SIGTTIN || number == SIGTTOU) && info.ssi_pid > 1)
            channel_send(init->channel, MESSAGE_WANTS_TERMINAL, 0, -1);
    }
}

static _Noreturn void end_jail(const struct init *init, int status)
{
    if (getpid() == 1)
        remount_watch_signal_all(SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    shared_home_withdraw();
    streams_return_offset(init->plan.settings.streams);
    kept_fds_return_offsets(&init->plan.kept);
    if (init->adopter && init->adopter->before_end)
        init->adopter->before_end();
    channel_send(init->channel, MESSAGE_ENDED, status, -1);
    _exit(0);
}

static void reap(const struct init *init)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != init->workload.pid && WIFSTOPPED(status) &&
            ancestry_find_call(init->plan.jail_processes, (unsigned)pid))
            kill(pid, SIGCONT); /* or its command would escape its timeout */
        if (pid != init->workload.pid)
            continue;
        report_signals(init); /* the cause before its effect */
        if (WIFSTOPPED(status))
            channel_send(init->channel, MESSAGE_STOPPED, WSTOPSIG(status), -1);
        else
            end_jail(init, status);
    }
}

/* Without a process namespace the workload is a WASI runtime, which is one process. */
static void signal_jail(const struct init *init, int number)
{
    if (getpid() == 1)
        remount_watch_signal_all(number);
    else
        kill(init->workload.pid, number);
}

/* Init keeps the time, because the workload can make its supervisor stop. */
static void check_time(struct init *init)
{
    uint64_t expiries;
    if (read(init->clock, &expiries, sizeof expiries) < 0)
        return;
    if (!init->sent_term && !init->is_stopping)
        channel_send(init->channel, MESSAGE_TIMED_OUT, 0, -1);
    signal_jail(init, init->sent_term ? SIGKILL : SIGTERM);
    signal_jail(init, SIGCONT);
    init->sent_term = true;
}

static bool start_clock(const struct init *init, uint64_t ms)
{
    struct itimerspec times = {{.tv_sec = GRACE_SECONDS},
                               {(time_t)(ms / 1000), (long)(ms % 1000) * 1000000}};
    return !ms || timerfd_settime(init->clock, 0, &times, NULL) == 0;
}

static _Noreturn void give_up(const struct init *init, const char *what)
{
    struct error err;
    error_set_errno(&err, "ending the jail: cannot %s", what);
    channel_send_error(init->channel, &err);
    _exit(EXIT_REFUSED);
}

static void launch(const struct init *init)
{
    if (!start_clock(init, init->plan.settings.timeout_ms))
        give_up(init, "start its timer");
    /* A process that has ended already is reported like any other, once it is reaped. */
    if (!fd_write_all(init->workload.go, "", 1) && errno != EPIPE)
        give_up(init, "launch the command");
}

static void obey(struct init *init)
{
    struct message order;
    AUTO_CLOSE int caller = -1;
    if (!channel_receive(init->channel, &order, &caller))
        _exit(EXIT_REFUSED);
    if (order.type == MESSAGE_EXEC)
        call_server_fork(&init->plan, init->channel, caller, (unsigned)order.value);
    if (order.type == MESSAGE_STOP && !init->is_stopping)
        init->is_stopping = start_clock(init, 1);
    if (order.type == MESSAGE_LAUNCH)
        launch(init);
    if (order.type == MESSAGE_SIGNAL_WORKLOAD)
        kill(init->workload.pid, order.value);
    if (order.type == MESSAGE_SIGNAL_GROUP) {
        pid_t group = getpgid(init->workload.pid); /* a shell moves to a group of its own */
        kill(group > 1 ? -group : 0, order.value);
    }
}

_Noreturn void init_main(void)
{
    init_main_adopting(NULL);
}

_Noreturn void init_main_adopting(const struct init_adopter *adopter)
{
    static struct init init; /* its threads use it too */
    struct error err;
    init.channel = INIT_CHANNEL_FD;
    init.adopter = adopter;
    if (!build(&init, &err)) {
        channel_send_error(init.channel, &err);
        _exit(EXIT_REFUSED);
    }
    if (!channel_send(init.channel, MESSAGE_READY, 0, -1))
        _exit(EXIT_REFUSED);
    for (;;) {
        struct pollfd watched[] = {{.fd = init.channel, .events = POLLIN},
                                   {.fd = init.clock, .events = POLLIN},
                                   {.fd = init.signals, .events = POLLIN}};
        if (poll(watched, COUNT_OF(watched), -1) < 0 && errno != EINTR)
            give_up(&init, "wait for events");
        if (watched[0].revents)
            obey(&init);
        check_time(&init);
        report_signals(&init);
        reap(&init);
    }
}
