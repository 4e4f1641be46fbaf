#include "cli/serve/stderr_relay.h"

#include "base/fd.h"

#include <errno.h>
#include <sys/wait.h>

/* In a session of its own, so that it still copies the summary after a Ctrl-C. */
static _Noreturn void copy(int source)
{
    char piece[4096];
    setsid();
    dup2(source, STDIN_FILENO);
    close(STDOUT_FILENO);
    system_close_from(STDERR_FILENO + 1);
    for (ssize_t length; (length = read(STDIN_FILENO, piece, sizeof piece)) > 0;)
        (void)!fd_write_all(STDERR_FILENO, piece, (size_t)length);
    _exit(EXIT_SUCCESS);
}

bool stderr_relay_open(struct stderr_relay *relay, struct error *err)
{
    int ends[2];
    if (!isatty(STDERR_FILENO))
        return true;
    if (!system_pipe(ends))
        return fail_errno(err, "cannot keep the terminal from the jail");
    AUTO_CLOSE int source = ends[0];
    AUTO_CLOSE int sink = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        copy(source);
    if (pid < 0)
        return fail_errno(err, "cannot keep the terminal from the jail");
    *relay = (struct stderr_relay){pid, fd_take(&sink)};
    return true;
}

bool stderr_relay_install(const struct stderr_relay *relay)
{
    return !relay->copier || (dup2(relay->pipe, STDERR_FILENO) >= 0 && close(relay->pipe) == 0);
}

void stderr_relay_close(struct stderr_relay *relay)
{
    if (!relay->copier)
        return;
    close(relay->pipe);
    while (waitpid(relay->copier, NULL, 0) < 0 && errno == EINTR)
        continue;
    *relay = (struct stderr_relay){0};
}
