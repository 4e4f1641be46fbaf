#include "environment/session/first.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "files/entered.h"

#include <errno.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The child gets the keyboard's signals itself, as part of the process group. */
static const int awaited[] = {SIGCHLD, SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR2, SIGALRM};

/* The supervisor stops when the jail's command does, and that is this process. */
static bool has_ended(pid_t child, int *status)
{
    if (waitpid(child, status, WNOHANG | WUNTRACED) == 0)
        return false;
    if (!WIFSTOPPED(*status))
        return true;
    raise(SIGSTOP);
    kill(child, SIGCONT);
    return false;
}

static int await_child(pid_t child, const sigset_t *signals, bool *is_terminated)
{
    int status = 0;
    for (int number; !has_ended(child, &status) && sigwait(signals, &number) == 0;) {
        *is_terminated |= number == SIGTERM;
        bool is_for_group = number == SIGINT || number == SIGQUIT || number == SIGHUP;
        if (number != SIGCHLD && (!is_for_group || getpgid(child) != getpgrp()))
            kill(child, number);
    }
    return status;
}

/* A signal that was meant for the child must not end the other sessions. */
static void unblock(const sigset_t *mask)
{
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        signal(awaited[i], SIG_IGN);
    sigprocmask(SIG_SETMASK, mask, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
}

static void await_other_sessions(void)
{
    int shared = open(ENTERED_SHARED, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (shared >= 0 && flock(shared, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        notice("waiting for the other sessions of this jail to end; Ctrl-C ends them");
        flock(shared, LOCK_EX);
    }
    (void)!file_create(shared, FIRST_SESSION_CLOSED, 0600, span_of(""));
}

static _Noreturn void end_like(int status)
{
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status));
}

bool first_session_fork(struct error *err)
{
    sigset_t signals;
    sigset_t mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, &mask);
    pid_t child = fork();
    if (child <= 0) {
        sigprocmask(SIG_SETMASK, &mask, NULL);
        return child == 0 || fail_errno(err, "cannot start the session");
    }
    /* Whoever reads the command's output waits for all writers. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    bool is_terminated = false;
    int status = await_child(child, &signals, &is_terminated);
    unblock(&mask);
    if (!is_terminated)
        await_other_sessions();
    end_like(status);
}
