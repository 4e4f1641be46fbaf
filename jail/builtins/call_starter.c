#include "jail/builtins/call_starter.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/path.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum {
    GRACE_MS = 2000, /* between TERM and KILL */
    FAILURES = STDERR_FILENO + 1,
};

/* The process that waits for one command. */
struct waiter {
    const struct starter *starter;
    int *fds;
    struct starter_order order;
    pid_t command;
    struct call_report end;
};

static int child_ends[2]; /* a handler can reach only what is static */

void call_starter_transfer(struct codec *codec, struct starter_order *order)
{
    codec_strings(codec, &order->command);
    codec_strings(codec, &order->set);
    codec_strings(codec, &order->unset);
    codec_text(codec, &order->directory);
    CODEC_VALUE(codec, order->timeout_ms);
    CODEC_VALUE(codec, order->has_terminal);
    CODEC_VALUE(codec, order->rows);
    CODEC_VALUE(codec, order->columns);
}

static void report(int caller, struct call_report news, int fd)
{
    (void)!fd_send_packet(caller, &news, sizeof news, fd);
}

static void refuse(int caller, const struct error *err)
{
    struct call_report end = {CALL_REPORT_ENDED, .status = EXIT_REFUSED};
    text_format(end.error, sizeof end.error, "%s", err->text);
    report(caller, end, -1);
}

static bool open_terminal(struct waiter *waiter)
{
    struct winsize size = {.ws_row = waiter->order.rows, .ws_col = waiter->order.columns};
    AUTO_CLOSE int master = posix_openpt(O_RDWR | O_NOCTTY);
    const char *name =
        master < 0 || grantpt(master) < 0 || unlockpt(master) < 0 ? NULL : ptsname(master);
    int terminal = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    for (int i = 0; i < CALL_STREAMS; i++)
        waiter->fds[i] = terminal < 0 || !i ? terminal : dup(terminal);
    if (terminal < 0 || ioctl(terminal, TIOCSWINSZ, &size) < 0)
        return false;
    report(waiter->fds[STARTER_CALLER], (struct call_report){.type = CALL_REPORT_TERMINAL}, master);
    return true;
}

static bool settle(const struct waiter *waiter, struct error *err)
{
    const struct starter_order *order = &waiter->order;
    if (setsid() < 0 || (order->has_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0))
        return fail_errno(err, "cannot give the command a session of its own");
    if (order->directory && (chdir(order->directory) < 0 || setenv("PWD", order->directory, 1) < 0))
        return fail_errno(err, "cannot enter %s in the jail", order->directory);
    for (size_t i = 0; i < order->set.count; i++)
        if (putenv(order->set.items[i]) != 0)
            return fail_memory(err);
    for (size_t i = 0; i < order->unset.count; i++)
        unsetenv(order->unset.items[i]);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &waiter->starter->user_mask, NULL);
    return true;
}

static _Noreturn void become_command(const struct waiter *waiter, int failures)
{
    for (int fd = 0; fd < CALL_STREAMS; fd++)
        if (dup2(waiter->fds[fd], fd) < 0)
            _exit(EXIT_REFUSED);
    if (dup2(failures, FAILURES) < 0 || fcntl(FAILURES, F_SETFD, FD_CLOEXEC) < 0)
        _exit(EXIT_REFUSED);
    system_close_from(FAILURES + 1);
    struct error err;
    int status = settle(waiter, &err)
                     ? waiter->starter->try_command(waiter->order.command.items, &err)
                     : EXIT_REFUSED;
    notice("%s", err.text);
    (void)!fd_write_all(FAILURES, &err, sizeof err);
    _exit(status);
}

static void on_child_end(int number)
{
    int cause = errno;
    (void)!write(child_ends[1], &(char){(char)number}, 1);
    errno = cause;
}

static bool watch_children(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    return system_pipe(child_ends) &&
           sigaction(SIGCHLD,
                     &(struct sigaction){.sa_handler = on_child_end,
                                         .sa_flags = SA_NOCLDSTOP | SA_RESTART},
                     NULL) == 0 &&
           sigprocmask(SIG_UNBLOCK, &wanted, NULL) == 0;
}

static bool start(struct waiter *waiter, struct codec *message, struct error *err)
{
    int ends[2];
    if (!fd_read_all(waiter->fds[STARTER_ORDER_FILE], &message->bytes))
        return fail_errno(err, "cannot read the command");
    call_starter_transfer(message, &waiter->order);
    if (message->failed || !waiter->order.command.count)
        return fail(err, "cannot read the command");
    if (waiter->order.has_terminal && !open_terminal(waiter))
        return fail_errno(err, "cannot make a terminal in the jail");
    if (!watch_children() || !system_pipe(ends) || (waiter->command = fork()) < 0)
        return fail_errno(err, "cannot start a process in the jail");
    if (waiter->command == 0)
        become_command(waiter, ends[1]);
    close(ends[1]);
    for (int i = 0; i < STARTER_CALLER; i++)
        fd_close(&waiter->fds[i]);
    /* Once this ends, the command has its process group. */
    AUTO_CLOSE int failures = ends[0];
    if (fd_read_exactly(failures, err, sizeof *err))
        text_format(waiter->end.error, sizeof waiter->end.error, "%.1023s", err->text);
    else
        report(waiter->fds[STARTER_CALLER], (struct call_report){.type = CALL_REPORT_STARTED}, -1);
    return true;
}

/* Returns when the command has ended. It is not reaped, so its group's number stays taken. */
static void await_command(struct waiter *waiter)
{
    struct pollfd watched[] = {{.fd = child_ends[0], .events = POLLIN},
                               {.fd = waiter->fds[STARTER_CALLER], .events = POLLIN}};
    int64_t due =
        waiter->order.timeout_ms ? time_monotonic_ms() + (int64_t)waiter->order.timeout_ms : 0;
    for (;;) {
        int64_t left = LARGER(due - time_monotonic_ms(), 0);
        if (poll(watched, COUNT_OF(watched), due ? (int)SMALLER(left, INT32_MAX) : -1) < 0)
            continue;
        if (watched[0].revents)
            return;
        int number = SIGKILL;
        if (watched[1].revents) {
            if (!fd_read_exactly(watched[1].fd, &number, sizeof number))
                watched[1].fd = -1;
            kill(-waiter->command, watched[1].fd < 0 ? SIGKILL : number);
        }
        if (due && time_monotonic_ms() >= due) {
            kill(-waiter->command, waiter->end.timed_out ? SIGKILL : SIGTERM);
            kill(-waiter->command, SIGCONT);
            waiter->end.timed_out = true;
            due = time_monotonic_ms() + GRACE_MS;
        }
    }
}

/* In a group of its own, it outlives a kill of the workload's, and then ends the command's. */
static _Noreturn void wait_for_command(const struct starter *starter, int *fds)
{
    struct waiter waiter = {starter, fds, .end.type = CALL_REPORT_ENDED};
    struct codec message = {.bytes.limit = 2 * CALL_MOST_REQUEST_BYTES, .is_reading = true};
    struct error err;
    setpgid(0, 0);
    signal(SIGTERM, SIG_IGN);
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!start(&waiter, &message, &err)) {
        refuse(fds[STARTER_CALLER], &err);
        _exit(EXIT_REFUSED);
    }
    await_command(&waiter);
    int status = 0;
    kill(-waiter.command, SIGKILL);
    waitpid(waiter.command, &status, 0);
    waiter.end.status = waiter.end.timed_out ? EXIT_TIMED_OUT : exit_status_of(status);
    report(fds[STARTER_CALLER], waiter.end, -1);
    _exit(EXIT_SUCCESS);
}

static void fork_waiter(const struct starter *starter, int *fds)
{
    struct error err;
    pid_t pid = fork();
    if (pid == 0)
        wait_for_command(starter, fds);
    if (pid < 0) {
        error_set_errno(&err, "cannot start a process in the jail");
        refuse(fds[STARTER_CALLER], &err);
    }
    for (int i = 0; i < STARTER_DESCRIPTORS; i++)
        fd_close(&fds[i]);
}

void call_starter_run(const struct starter *starter)
{
    int fds[STARTER_DESCRIPTORS] = {-1, -1, -1, -1, -1};
    signal(SIGCHLD, SIG_IGN);
    uint8_t index;
    for (int fd; fd_receive_packet(STDIN_FILENO, &index, 1, &fd) && index < STARTER_DESCRIPTORS;) {
        fd_close(&fds[index]);
        fds[index] = fd;
        if (index != STARTER_CALLER)
            continue;
        if (!fd_write_all(STDOUT_FILENO, "", 1))
            return;
        fork_waiter(starter, fds);
    }
}
