#include "base/child.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

bool child_fork(struct child *child)
{
    int ends[2];
    if (!system_pipe(ends))
        return false;
    /* If the user's shell ignores SIGCHLD, there would be no status to wait for. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->user_action);
    child->pid = fork();
    child->pipe = ends[child->pid == 0];
    fd_close(&ends[child->pid != 0]);
    if (child->pid < 0) {
        fd_close(&child->pipe);
        sigaction(SIGCHLD, &child->user_action, NULL);
    }
    return child->pid >= 0;
}

bool child_finish(struct child *child)
{
    fd_close(&child->pipe);
    int status = -1;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    sigaction(SIGCHLD, &child->user_action, NULL);
    return status == 0;
}
