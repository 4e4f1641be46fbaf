#include "jail/linux/init/exec_command.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/jail.h"
#include "jail/linux/confine.h"
#include "jail/linux/init/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * The caller sends four descriptors: its streams, and a file with its working directory and the
 * command, each ending in NUL. After that it sends signal numbers, and gets the exit status.
 */
enum {
    REQUEST_FILE = STANDARD_STREAMS,
    REQUEST_DESCRIPTORS,
};

static int signal_reader(const int *numbers, size_t count)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/* Whether the first one is readable; if not, the second is. */
static bool await_either(int first, int second)
{
    struct pollfd watched[] = {{.fd = first, .events = POLLIN}, {.fd = second, .events = POLLIN}};
    while (poll(watched, COUNT_OF(watched), -1) <= 0)
        continue;
    return watched[0].revents;
}

static _Noreturn void become_guest(const struct init *init, const int *received)
{
    struct buffer request = {.limit = 4 << 20};
    struct strings words = {0};
    bool ready = setsid() >= 0 && fd_read_all(received[REQUEST_FILE], &request);
    for (int fd = 0; ready && fd < STANDARD_STREAMS; fd++)
        ready = dup2(received[fd], fd) == fd;
    for (struct span rest = buffer_span(&request); ready && rest.length;
         rest = span_from(rest, strnlen(rest.data, rest.length) + 1))
        ready = strings_adopt(&words, strndup(rest.data, rest.length));
    if (!ready || words.count < 2 ||
        ((isatty(0) || isatty(1) || isatty(2)) && !confine_for_terminal()))
        _exit(EXIT_REFUSED);
    if (chdir(words.items[0]) < 0)
        notice("%s is not in the jail, so the command starts in its workspace", words.items[0]);
    workload_exec(init, words.items + 1);
}

static _Noreturn void serve(const struct init *init, int caller)
{
    int received[REQUEST_DESCRIPTORS];
    int number;
    fcntl(caller, F_SETFL, 0);
    for (size_t i = 0; i < COUNT_OF(received); i++)
        if (!fd_receive_packet(caller, &number, sizeof number, &received[i]) || received[i] < 0)
            _exit(EXIT_REFUSED);
    int children = signal_reader((const int[]){SIGCHLD}, 1);
    pid_t guest = children < 0 ? -1 : fork();
    if (guest == 0)
        become_guest(init, received);
    for (size_t i = 0; i < COUNT_OF(received); i++)
        close(received[i]);

    int status = 0;
    while (guest > 0 && waitpid(guest, &status, WNOHANG) == 0) {
        AUTO_CLOSE int unwanted = -1;
        if (await_either(children, caller)) {
            if (read(children, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) < 0)
                _exit(EXIT_REFUSED);
            continue;
        }
        bool is_there = fd_receive_packet(caller, &number, sizeof number, &unwanted);
        if (kill(-guest, is_there ? number : SIGKILL) < 0)
            kill(guest, is_there ? number : SIGKILL);
        if (!is_there)
            _exit(EXIT_REFUSED);
    }
    /* As with a run, nothing is left that could hold the caller's streams. */
    if (guest > 0)
        kill(-guest, SIGKILL);
    status = guest < 0           ? EXIT_REFUSED
             : WIFEXITED(status) ? WEXITSTATUS(status)
                                 : EXIT_SIGNAL_BASE + WTERMSIG(status);
    _exit(!fd_send_packet(caller, &status, sizeof status, -1));
}

void exec_command_serve(const struct init *init, int caller)
{
    if (fork() != 0)
        return;
    close(init->channel);
    close(init->socket_source);
    /* Descriptor 1 is closed in init, and none that arrives may take its number. */
    int moved = fcntl(caller, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    serve(init, moved);
}

static bool send_request(int control, const struct standard_streams *streams, const char *folder,
                         char *const *command)
{
    AUTO_CLOSE int file = memfd_create("command", MFD_CLOEXEC);
    bool sent = file >= 0 && fd_write_all(file, folder, strlen(folder) + 1);
    for (; sent && *command; command++)
        sent = fd_write_all(file, *command, strlen(*command) + 1);
    for (int fd = 0; sent && fd < STANDARD_STREAMS; fd++)
        sent = fd_send_packet(control, &fd, sizeof fd, streams_jail_end(streams, fd));
    return sent && lseek(file, 0, SEEK_SET) == 0 &&
           fd_send_packet(control, &(int){REQUEST_FILE}, sizeof(int), file);
}

static bool await_status(int control, int *status, struct error *err)
{
    static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    AUTO_CLOSE int signals = signal_reader(passed, COUNT_OF(passed));
    struct signalfd_siginfo info;
    while (!await_either(control, signals))
        if (read(signals, &info, sizeof info) < 0 ||
            !fd_send_packet(control, &(int){(int)info.ssi_signo}, sizeof(int), -1))
            break;
    AUTO_CLOSE int unwanted = -1;
    return fd_receive_packet(control, status, sizeof *status, &unwanted) ||
           fail(err, "the jail ended before the command did");
}

bool jail_exec_command(int control, const char *folder, char *const *command, int *status,
                       struct error *err)
{
    struct standard_streams streams;
    signal(SIGPIPE, SIG_IGN);
    bool ran = streams_prepare(&streams, false, err) &&
               (send_request(control, &streams, folder, command) ||
                fail_errno(err, "cannot hand the command to the jail")) &&
               streams_start(&streams, err) && await_status(control, status, err);
    if (!streams_finish(&streams) && ran && *status == 0)
        *status = EXIT_REFUSED;
    return ran;
}
