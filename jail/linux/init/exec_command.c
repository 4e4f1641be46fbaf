#include "jail/linux/init/exec_command.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/signals.h"
#include "jail/linux/init/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_command(const struct init_plan *plan, const int *received,
                                     const int *numbers)
{
    struct buffer request = {.limit = 4 << 20};
    struct strings words = {0};
    bool ready = setsid() >= 0 && fd_read_all(received[EXEC_REQUEST_FILE], &request);
    for (int fd = 0; ready && fd < STANDARD_STREAMS; fd++)
        ready = dup3(received[fd], fd, numbers[fd] == EXEC_STREAM_CLOSED ? O_CLOEXEC : 0) == fd;
    for (struct span rest = buffer_span(&request); ready && rest.length;
         rest = span_from(rest, strnlen(rest.data, rest.length) + 1))
        ready = strings_adopt(&words, strndup(rest.data, rest.length));
    if (!ready || words.count < 2 ||
        ((isatty(0) || isatty(1) || isatty(2)) && !confine_for_terminal()))
        _exit(EXIT_REFUSED);
    if (chdir(words.items[0]) < 0)
        notice("%s is not in the jail, so the command starts in its workspace", words.items[0]);
    workload_exec(plan, words.items + 1, &(struct kept_fds){0});
}

static _Noreturn void serve(const struct init_plan *plan, int caller)
{
    int received[EXEC_REQUEST_DESCRIPTORS];
    int numbers[EXEC_REQUEST_DESCRIPTORS];
    fcntl(caller, F_SETFL, 0);
    for (size_t i = 0; i < COUNT_OF(received); i++)
        if (!fd_receive_packet(caller, &numbers[i], sizeof *numbers, &received[i]) ||
            received[i] < 0)
            _exit(EXIT_REFUSED);
    int children = signals_open((const int[]){SIGCHLD}, 1, 0);
    pid_t child = children < 0 ? -1 : fork();
    if (child == 0)
        become_command(plan, received, numbers);
    for (size_t i = 0; i < COUNT_OF(received); i++)
        close(received[i]);

    int status = 0;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        AUTO_CLOSE int unwanted = -1;
        int number;
        if (await_either(children, caller)) {
            if (read(children, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) < 0)
                _exit(EXIT_REFUSED);
            continue;
        }
        bool is_there = fd_receive_packet(caller, &number, sizeof number, &unwanted);
        if (kill(-child, is_there ? number : SIGKILL) < 0)
            kill(child, is_there ? number : SIGKILL);
        if (!is_there)
            _exit(EXIT_REFUSED);
    }
    /* As with a run, nothing is left that could hold the caller's streams. */
    if (child > 0)
        kill(-child, SIGKILL);
    status = child < 0           ? EXIT_REFUSED
             : WIFEXITED(status) ? WEXITSTATUS(status)
                                 : EXIT_SIGNAL_BASE + WTERMSIG(status);
    _exit(!fd_send_packet(caller, &status, sizeof status, -1));
}

void exec_command_serve(const struct init_plan *plan, int channel, int caller)
{
    if (fork() != 0)
        return;
    close(channel);
    /* Descriptor 1 is closed in init, and none that arrives may take its number. */
    int moved = fcntl(caller, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    serve(plan, moved);
}
