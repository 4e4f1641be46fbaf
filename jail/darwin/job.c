#include "jail/darwin/job.h"

#include "base/exit_status.h"
#include "base/fd.h"

#include <sys/wait.h>

enum {
    GRACE_MS = 2000
};

static const int handled_signals[JOB_SIGNALS] = {SIGCHLD, SIGUSR1, SIGHUP,  SIGINT,  SIGQUIT,
                                                 SIGTSTP, SIGTERM, SIGUSR2, SIGALRM, SIGWINCH};

static bool set_foreground(const struct job *job, pid_t from, pid_t to)
{
    return job->terminal >= 0 && tcgetpgrp(job->terminal) == from &&
           tcsetpgrp(job->terminal, to) == 0;
}

/* In a pipeline the terminal may be a pager's; the jail then gets it when it first asks. */
static void foreground_unless_piped(const struct job *job)
{
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        set_foreground(job, getpgrp(), job->leader);
}

static void stop_with_workload(const struct job *job, int number)
{
    bool wants_terminal = number == SIGTTIN || number == SIGTTOU;
    if (job->terminal < 0)
        return;
    if (!wants_terminal || !set_foreground(job, getpgrp(), job->leader)) {
        set_foreground(job, job->leader, getpgrp());
        raise(SIGSTOP);
        foreground_unless_piped(job);
    }
    kill(-job->leader, SIGCONT);
}

static void poll_workload(struct job *job)
{
    siginfo_t change = {0};
    if (job->has_ended ||
        waitid(P_PID, (id_t)job->leader, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) < 0 ||
        !change.si_pid)
        return;
    if (change.si_code == CLD_STOPPED) {
        waitid(P_PID, (id_t)job->leader, &(siginfo_t){0}, WSTOPPED | WNOHANG);
        stop_with_workload(job, change.si_status);
    } else if (change.si_code != CLD_CONTINUED) {
        job->has_ended = true;
        job->ending = change;
        job->events.ended.wake(job->events.ended.owner);
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct job *job = handle->data;
    if (number == SIGCHLD)
        poll_workload(job);
    else if (number == SIGUSR1)
        job->events.reload.wake(job->events.reload.owner);
    else
        kill(number == SIGTERM || number == SIGUSR2 || number == SIGALRM ? job->leader
                                                                         : -job->leader,
             number);
}

static void on_deadline(void *owner)
{
    struct job *job = owner;
    job->timed_out |= !job->is_stopping;
    kill(-job->leader, job->sent_term ? SIGKILL : SIGTERM);
    kill(-job->leader, SIGCONT);
    job->sent_term = true;
    timer_start(&job->clock, job->loop, GRACE_MS, (struct waker){on_deadline, job});
}

bool job_begin(struct job *job, pid_t leader, uv_loop_t *loop, struct jail_events events,
               uint64_t timeout_ms, struct error *err)
{
    *job = (struct job){leader, open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK), loop, events,
                        .has_ended = false};
    for (size_t i = 0; i < JOB_SIGNALS; i++) {
        if (!(job->signals[i] = malloc(sizeof(uv_signal_t))))
            return fail_memory(err);
        uv_signal_init(loop, job->signals[i]);
        job->signals[i]->data = job;
        if (uv_signal_start(job->signals[i], on_signal, handled_signals[i]) < 0)
            return fail(err, "cannot pass signals on to the jail");
    }
    signal(SIGTTOU, SIG_IGN);
    foreground_unless_piped(job);
    if (timeout_ms)
        timer_start(&job->clock, loop, timeout_ms, (struct waker){on_deadline, job});
    poll_workload(job);
    return true;
}

void job_stop(struct job *job)
{
    job->is_stopping = true;
    if (job->leader && !job->sent_term)
        on_deadline(job);
}

struct jail_outcome job_end(struct job *job)
{
    if (!job->leader)
        return (struct jail_outcome){.status = EXIT_REFUSED};
    bool had_terminal = set_foreground(job, job->leader, getpgrp());
    fd_close(&job->terminal);
    timer_stop(&job->clock);
    for (size_t i = 0; i < JOB_SIGNALS && job->signals[i]; i++)
        uv_close((uv_handle_t *)job->signals[i], handle_free);
    bool was_signalled = job->ending.si_code != CLD_EXITED;
    return (struct jail_outcome){
        .status = !job->has_ended  ? EXIT_REFUSED
                  : job->timed_out ? EXIT_TIMED_OUT
                                   : job->ending.si_status + (was_signalled ? EXIT_SIGNAL_BASE : 0),
        .limit_reached = job->timed_out ? "--timeout" : NULL,
        .interrupted = had_terminal && was_signalled && job->ending.si_status == SIGINT,
    };
}
