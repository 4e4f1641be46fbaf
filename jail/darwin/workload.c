#include "jail/darwin/workload.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/command.h"
#include "jail/darwin/tools.h"
#include "jail/jail.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

enum {
    CHANNEL = STDERR_FILENO + 1
};

/* The bytes that the supervisor sends on the channel. */
#define CAUSE_DENIAL "d"
#define RELEASE "r"

static _Noreturn void enter_sandbox(int channel, char *const *arguments, char *const *environment)
{
    if (setpgid(0, 0) == 0 && dup2(channel, CHANNEL) == CHANNEL &&
        fcntl(CHANNEL, F_SETFD, 0) == 0) {
        system_close_from(CHANNEL + 1);
        execve(sandbox_tool, arguments, environment);
    }
    notice("cannot run %s: %s", sandbox_tool, strerror(errno));
    _exit(EXIT_REFUSED);
}

/* Outside the sandbox, and in a group of its own: it ends the jail when the supervisor has gone. */
static _Noreturn void watchdog(int supervisor_pipe, pid_t group)
{
    char byte;
    if (setpgid(0, 0) == 0 && dup2(supervisor_pipe, STDIN_FILENO) == STDIN_FILENO) {
        system_close_from(STDIN_FILENO + 1);
        while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
            continue;
    }
    kill(-group, SIGKILL);
    _exit(0);
}

static bool start_watchdog(struct workload *workload)
{
    int ends[2];
    if (!system_pipe(ends))
        return false;
    AUTO_CLOSE int far_end = ends[0];
    workload->supervisor_pipe = ends[1];
    if ((workload->watchdog = fork()) == 0)
        watchdog(far_end, workload->pid);
    return workload->watchdog > 0;
}

bool workload_start(struct workload *workload, const char *profile, const char *program,
                    char *const *command, const struct strings *environment, struct error *err)
{
    const char *const first_arguments[] = {"sandbox-exec",  "-f",    profile, program,
                                           JAIL_ENTRY_WORD, profile, NULL};
    AUTO_STRINGS struct strings arguments = {0};
    bool is_listed = strings_add_all(&arguments, first_arguments) &&
                     strings_add_all(&arguments, (const char *const *)command);
    int ends[2];
    if (!is_listed || !system_socket_pair(SOCK_STREAM, ends))
        return fail_errno(err, "cannot prepare the command's process");
    AUTO_CLOSE int far_end = ends[1];
    signal(SIGCHLD, SIG_DFL);
    *workload = (struct workload){.pid = fork(), .channel = ends[0], .supervisor_pipe = -1};
    if (workload->pid == 0)
        enter_sandbox(far_end, arguments.items, environment->items);
    if (workload->pid > 0)
        setpgid(workload->pid, workload->pid);
    return (workload->pid > 0 && start_watchdog(workload)) ||
           fail_errno(err, "cannot start the command's process");
}

bool workload_await(struct workload *workload, struct error *err)
{
    char byte;
    if (fd_read_exactly(workload->channel, &byte, 1))
        return true;
    error_set(err, "Seatbelt has not confined the command, so it does not run");
    return fail_advising(
        err,
        "Seatbelt cannot be used inside another sandbox. `sandy-net profile` prints the profile.");
}

bool workload_cause_denial(struct workload *workload)
{
    return send(workload->channel, CAUSE_DENIAL, 1, MSG_NOSIGNAL) == 1;
}

bool workload_release(struct workload *workload)
{
    AUTO_CLOSE int channel = fd_take(&workload->channel);
    return send(channel, RELEASE, 1, MSG_NOSIGNAL) == 1;
}

void workload_finish(struct workload *workload)
{
    if (!workload->pid)
        return;
    fd_close(&workload->channel);
    if (workload->pid > 0)
        kill(-workload->pid, SIGKILL);
    if (workload->watchdog > 0 && kill(workload->watchdog, SIGKILL) == 0)
        waitpid(workload->watchdog, NULL, 0);
    fd_close(&workload->supervisor_pipe);
    if (workload->pid > 0)
        waitpid(workload->pid, NULL, 0);
}

/* The profile lies in the state folder, which is always hidden, and no jail may take any port. */
static bool is_confined(const char *profile)
{
    union socket_address any;
    socklen_t length = ip_to_socket_address(&IP_LOOPBACK_V4, 0, &any);
    AUTO_CLOSE int file = open(profile, O_RDONLY | O_CLOEXEC);
    bool cannot_read = file < 0 && (errno == EPERM || errno == EACCES);
    AUTO_CLOSE int listener = system_socket(AF_INET, SOCK_STREAM);
    return cannot_read &&
           (listener < 0 || bind(listener, &any.any, length) < 0 || listen(listener, 1) < 0) &&
           (errno == EPERM || errno == EACCES);
}

/* The kernel only counts a denial that equals the one before, so two kinds take turns. */
static bool await_release(const char *profile)
{
    char order;
    for (bool writes = true; fd_read_exactly(CHANNEL, &order, 1); writes = !writes) {
        if (order == RELEASE[0])
            return true;
        int file = open(profile, (writes ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
        fd_close(&file);
    }
    return false;
}

int jail_enter(char *const *words)
{
    if (!words[0] || !words[1] || !is_confined(words[0]) || !fd_write_all(CHANNEL, "", 1) ||
        !await_release(words[0]) || close(CHANNEL) < 0)
        return EXIT_REFUSED;
    command_replace_process(words + 1);
}
