#include "jail/linux/init/call_server.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/ancestry.h"
#include "jail/linux/call_end.h"
#include "jail/linux/init/call_command.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/remount_watch.h"
#include "jail/linux/init/signals.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum {
    GRACE_MS = 2000,    /* between TERM and KILL */
    KILL_AGAIN_MS = 20, /* for what was forked during the last round */
};

struct server {
    const struct call_request *request;
    int caller, children, failures;
    pid_t command;  /* 0 once it has ended */
    int64_t due;    /* of the next signal to the whole tree, or 0 */
    bool is_ending; /* that signal is KILL */
    bool has_reported, is_released, has_lost_caller;
    struct call_report end;
};

static void report(int caller, const struct call_request *request, struct call_report news, int fd)
{
    if (!request->is_simple)
        (void)!fd_send_packet(caller, &news, sizeof news, fd);
    else if (news.type == CALL_REPORT_ENDED)
        (void)!fd_send_packet(caller, &news.status, sizeof news.status, -1);
}

void call_server_refuse(int caller, const struct call_request *request, const struct error *err)
{
    struct call_report end = {CALL_REPORT_ENDED, .status = EXIT_REFUSED};
    text_format(end.error, sizeof end.error, "%s", err->text);
    report(caller, request, end, -1);
}

static bool start(struct server *server, const struct init_plan *plan, struct call_request *request,
                  struct error *err)
{
    int ends[2];
    if (!call_request_read(request, err))
        return false;
    AUTO_CLOSE int master = request->has_terminal ? call_command_open_terminal(request) : -1;
    if (request->has_terminal && master < 0)
        return fail_errno(err, "cannot make a terminal in the jail");
    if (master >= 0)
        report(server->caller, request, (struct call_report){.type = CALL_REPORT_TERMINAL}, master);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1UL) < 0 ||
        (server->children = signals_open((const int[]){SIGCHLD}, 1, SFD_NONBLOCK)) < 0 ||
        !system_pipe(ends) || (server->command = fork()) < 0)
        return fail_errno(err, "cannot start a process in the jail");
    if (server->command == 0)
        call_command_become(plan, request, ends[1]);
    close(ends[1]);
    server->failures = ends[0];
    server->due = request->timeout_ms ? time_monotonic_ms() + (int64_t)request->timeout_ms : 0;
    call_request_close_streams(request);
    return true;
}

static void signal_tree(int number)
{
    if (getpid() == 1)
        remount_watch_signal_all(number);
    else
        ancestry_signal_descendants(number);
}

static void kill_tree(struct server *server)
{
    signal_tree(SIGKILL);
    server->is_ending = true;
    server->due = time_monotonic_ms() + KILL_AGAIN_MS;
}

static void check_time(struct server *server)
{
    if (!server->due || time_monotonic_ms() < server->due)
        return;
    if (server->is_ending) {
        kill_tree(server);
        return;
    }
    server->end.timed_out = server->command;
    signal_tree(SIGTERM);
    signal_tree(SIGCONT);
    server->is_ending = true;
    server->due = time_monotonic_ms() + GRACE_MS;
}

static void hear_of_start(struct server *server)
{
    struct call_failure failure;
    if (fd_read_exactly(server->failures, &failure, sizeof failure)) {
        text_format(server->end.error, sizeof server->end.error, "%.1023s", failure.error.text);
        server->end.is_announced = failure.is_announced;
    } else if (!server->is_ending) {
        report(server->caller, server->request, (struct call_report){.type = CALL_REPORT_STARTED},
               -1);
    }
    fd_close(&server->failures);
}

static void hear_caller(struct server *server)
{
    AUTO_CLOSE int unwanted = -1;
    int number;
    if (!fd_receive_packet(server->caller, &number, sizeof number, &unwanted)) {
        server->has_lost_caller = true; /* it may still read */
        if (!server->is_released && !server->request->is_background)
            kill_tree(server);
    } else if (number == CALL_RELEASE) {
        server->is_released = !server->command;
    } else if (server->command && kill(-server->command, number) < 0) {
        kill(server->command, number);
    }
}

/* As with a run, nothing is left that could hold the caller's streams, but for daemons. */
static void note_end(struct server *server, int status)
{
    bool may_leave = server->is_ending || server->request->is_background;
    server->end.status = server->end.timed_out ? EXIT_TIMED_OUT
                         : WIFEXITED(status)   ? WEXITSTATUS(status)
                                               : EXIT_SIGNAL_BASE + WTERMSIG(status);
    if (server->failures >= 0)
        hear_of_start(server);
    if (!may_leave && getpid() == 1)
        kill_tree(server);
    else if (!may_leave)
        kill(-server->command, SIGKILL);
    server->command = 0;
    server->is_released |= server->request->is_simple;
}

/* False once no process is left. */
static bool reap(struct server *server)
{
    int status;
    pid_t pid;
    (void)!read(server->children, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo));
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        if (pid == server->command)
            note_end(server, status);
    return pid == 0;
}

static void await_news(struct server *server)
{
    struct pollfd watched[] = {
        {.fd = server->failures, .events = POLLIN},
        {.fd = server->has_lost_caller ? -1 : server->caller, .events = POLLIN},
        {.fd = server->children, .events = POLLIN}};
    int64_t left = LARGER(server->due - time_monotonic_ms(), 0);
    poll(watched, COUNT_OF(watched), server->due ? (int)SMALLER(left, INT32_MAX) : -1);
    if (watched[0].revents)
        hear_of_start(server);
    if (watched[1].revents)
        hear_caller(server);
    check_time(server);
}

void call_server_run(const struct init_plan *plan, int caller, struct call_request *request,
                     int channel)
{
    struct server server = {request, caller, .end.type = CALL_REPORT_ENDED};
    struct error err;
    if (!start(&server, plan, request, &err)) {
        channel_send(channel, MESSAGE_ENDED, EXIT_REFUSED, -1);
        call_server_refuse(caller, request, &err);
        return;
    }
    for (bool has_processes = true; has_processes;) {
        await_news(&server);
        has_processes = reap(&server);
        /* A tree that is being ended is gone before the caller hears of it. */
        if (!server.command && !server.has_reported && !(server.is_ending && has_processes)) {
            call_end_announce();
            channel_send(channel, MESSAGE_ENDED, server.end.status, -1);
            report(server.caller, request, server.end, -1);
            server.has_reported = true;
        }
    }
}

void call_server_fork(const struct init_plan *plan, int channel, int caller, unsigned number)
{
    struct call_request request = {0};
    pid_t pid = fork();
    if (pid < 0) {
        struct error err;
        error_set_errno(&err, "cannot start a process in the jail");
        call_server_refuse(caller, &request, &err);
    }
    if (pid != 0)
        return;
    char name[16];
    text_format(name, sizeof name, CALL_PROCESS_NAME "%u", number);
    system_set_process_name(name);
    close(channel);
    /* Descriptor 1 is closed in init, and none that is made here may take its number. */
    int moved = fcntl(caller, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    close(caller);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (call_request_receive(moved, &request))
        call_server_run(plan, moved, &request, -1);
    _exit(EXIT_SUCCESS);
}
