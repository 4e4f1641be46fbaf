#include "jail/linux/init/init.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/channel.h"
#include "jail/linux/confine.h"
#include "jail/linux/init/exec_command.h"
#include "jail/linux/init/mounts.h"
#include "jail/linux/init/netlink.h"
#include "jail/linux/init/network.h"
#include "jail/linux/init/remount_watch.h"
#include "jail/linux/init/workload.h"
#include "proxy/io/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 2 /* between TERM and KILL */
};

static bool map_own_id(const char *file, unsigned id)
{
    char line[48];
    text_format(line, sizeof line, "%u %u 1", id, id);
    return file_write(AT_FDCWD, file, line);
}

bool init_map_identity(uid_t user, gid_t group)
{
    return map_own_id("/proc/self/uid_map", user) &&
           file_write(AT_FDCWD, "/proc/self/setgroups", "deny") &&
           map_own_id("/proc/self/gid_map", group);
}

static bool take_identity(const struct init *init, struct error *err)
{
    if (!init_map_identity(init->uid, init->gid))
        return fail_errno(err, "cannot map the user into the jail");
    /*
     * Not dumpable, so that the workload cannot trace init or open its descriptors; only now,
     * because it takes the files above away. A supervisor that died earlier sends no launch.
     */
    if (prctl(PR_SET_DUMPABLE, 0UL) < 0 || prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL) < 0)
        return fail_errno(err, "cannot tie the jail to its supervisor");
    return true;
}

static int open_signals(void)
{
    static const int heard[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(heard); i++)
        sigaddset(&set, heard[i]);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool hand_over(const struct init *init, enum jail_handle handle, int fd)
{
    AUTO_CLOSE int owned = fd;
    return owned >= 0 && channel_send(init->channel, MESSAGE_HANDLE, (int)handle, owned);
}

static bool open_handles(struct init *init, struct error *err)
{
    /* Without this one, the log only lacks the process behind each connection. */
    hand_over(init, HANDLE_DIAGNOSTICS, netlink_open(NETLINK_SOCK_DIAG));
    int ends[2];
    if (!hand_over(init, HANDLE_ROOT, open("/", O_PATH | O_CLOEXEC)) ||
        !hand_over(init, HANDLE_PROCESSES, open("/proc", O_PATH | O_CLOEXEC)) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        !hand_over(init, HANDLE_SOCKET_SOURCE, ends[0]))
        return fail_errno(err, "cannot connect the jail to its supervisor");
    init->socket_source = ends[1];
    return true;
}

/* A process can have only one listener, and WSL2 or an outer jail may hold it. */
static bool report_writes(const struct init *init, struct error *err)
{
    int listener = confine_report_writes();
    if (listener >= 0)
        return hand_over(init, HANDLE_WRITES, listener) ||
               fail_errno(err, "cannot watch the jail's writes");
    notice("seccomp notification is not available (%s)\n  Files stay protected, but attempts are "
           "not logged, and a new file with a protected name\n  is moved aside instead of refused.",
           strerror(errno));
    return true;
}

static void supply_socket(const struct init *init)
{
    int family;
    AUTO_CLOSE int fd = -1;
    if (!fd_receive_packet(init->socket_source, &family, sizeof family, &fd))
        _exit(EXIT_REFUSED);
    fd = platform_tcp_socket(family);
    if (!fd_send_packet(init->socket_source, &(int){errno}, sizeof(int), fd))
        _exit(EXIT_REFUSED);
}

static bool build(struct init *init, struct workload *workload, int *signals, struct error *err)
{
    const struct view *view = &init->plan->files.view;
    static struct network_builder network; /* after a failure, its thread outlasts this call */
    network = (struct network_builder){.plan = init->plan, .channel = init->channel};
    if (!take_identity(init, err) || !streams_reopen(init->streams, err) ||
        !network_begin(&network, err) || !mounts_build(init->plan, err) ||
        !network_enter(&network, err) || !open_handles(init, err) ||
        !remount_watch_start(view, init->channel, err) ||
        !confine_self(view, init->has_terminal, err) || !report_writes(init, err) ||
        !workload_prepare(init, workload, err))
        return false;
    streams_leave_to_workload(init->streams);
    if ((init->clock = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0)
        return fail_errno(err, "cannot make the jail's timer");
    *signals = open_signals();
    return *signals >= 0 ? true : fail_errno(err, "cannot watch the jail's signals");
}

/* Only the kernel's own signals count, except for a shell that asks for the terminal itself. */
static void report_signals(const struct init *init, int signals)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number != SIGCHLD && info.ssi_code == SI_KERNEL)
            channel_send(init->channel, MESSAGE_TERMINAL, number, -1);
        else if ((number == SIGTTIN || number == SIGTTOU) && info.ssi_pid > 1)
            channel_send(init->channel, MESSAGE_WANTS_TERMINAL, 0, -1);
    }
}

static _Noreturn void end_jail(const struct init *init, int status)
{
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    streams_return_offset(init->streams);
    channel_send(init->channel, MESSAGE_ENDED, status, -1);
    _exit(0);
}

static void reap(const struct init *init, const struct workload *workload, int signals)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != workload->pid)
            continue;
        report_signals(init, signals); /* the cause before its effect */
        if (WIFSTOPPED(status))
            channel_send(init->channel, MESSAGE_STOPPED, WSTOPSIG(status), -1);
        else
            end_jail(init, status);
    }
}

/* Init keeps the time, because the workload can make its supervisor stop. */
static void check_time(struct init *init)
{
    uint64_t expiries;
    if (read(init->clock, &expiries, sizeof expiries) < 0)
        return;
    if (!init->sent_term && !init->is_stopping)
        channel_send(init->channel, MESSAGE_TIMED_OUT, 0, -1);
    kill(-1, init->sent_term ? SIGKILL : SIGTERM);
    kill(-1, SIGCONT);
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

static void launch(const struct init *init, const struct workload *workload)
{
    if (!start_clock(init, init->plan->timeout_ms))
        give_up(init, "start its timer");
    /* A process that has ended already is reported like any other, once it is reaped. */
    if (!fd_write_all(workload->go, "", 1) && errno != EPIPE)
        give_up(init, "launch the command");
}

static void obey(struct init *init, struct workload *workload)
{
    struct message order;
    AUTO_CLOSE int caller = -1;
    if (!channel_receive(init->channel, &order, &caller))
        _exit(EXIT_REFUSED);
    if (order.type == MESSAGE_EXEC)
        exec_command_serve(init, caller);
    if (order.type == MESSAGE_STOP && !init->is_stopping)
        init->is_stopping = start_clock(init, 1);
    if (order.type == MESSAGE_LAUNCH)
        launch(init, workload);
    if (order.type == MESSAGE_SIGNAL_WORKLOAD)
        kill(workload->pid, order.value);
    if (order.type == MESSAGE_SIGNAL_GROUP) {
        pid_t group = getpgid(workload->pid); /* a shell moves to a group of its own */
        kill(group > 1 ? -group : 0, order.value);
    }
}

_Noreturn void init_main(struct init *init)
{
    struct error err;
    struct workload workload;
    int signals;
    if (!build(init, &workload, &signals, &err)) {
        channel_send_error(init->channel, &err);
        _exit(EXIT_REFUSED);
    }
    if (!channel_send(init->channel, MESSAGE_READY, 0, -1))
        _exit(EXIT_REFUSED);
    for (;;) {
        struct pollfd watched[] = {{.fd = init->channel, .events = POLLIN},
                                   {.fd = init->socket_source, .events = POLLIN},
                                   {.fd = init->clock, .events = POLLIN},
                                   {.fd = signals, .events = POLLIN}};
        if (poll(watched, COUNT_OF(watched), -1) < 0 && errno != EINTR)
            give_up(init, "wait for events");
        if (watched[0].revents)
            obey(init, &workload);
        if (watched[1].revents)
            supply_socket(init);
        check_time(init);
        report_signals(init, signals);
        reap(init, &workload, signals);
    }
}
