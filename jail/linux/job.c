#include "jail/linux/job.h"

#include "base/fd.h"
#include "jail/linux/init/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* These usually mean the whole job. The others mean the one process that they are sent to. */
static const int group_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTSTP,
                                    SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH};
static const int process_signals[] = {SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

void job_open(struct job *job)
{
    *job = (struct job){.channel = -1, .signals = -1};
    job->terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    sigprocmask(SIG_SETMASK, NULL, &job->user_mask);
}

static bool in_foreground(const struct job *job)
{
    return job->terminal >= 0 && tcgetpgrp(job->terminal) == getpgrp();
}

static void lend_terminal(struct job *job)
{
    if (job->jail_wants_terminal && in_foreground(job))
        job->terminal_is_lent = tcsetpgrp(job->terminal, job->foreground) == 0 ||
                                tcsetpgrp(job->terminal, job->jail_group) == 0;
}

static void reclaim_terminal(struct job *job)
{
    if (!job->terminal_is_lent)
        return;
    job->terminal_is_lent = false;
    job->foreground = tcgetpgrp(job->terminal);
    tcsetpgrp(job->terminal, getpgrp());
}

bool job_begin(struct job *job, int channel, pid_t init, struct error *err)
{
    sigset_t passed;
    sigemptyset(&passed);
    for (size_t i = 0; i < COUNT_OF(group_signals); i++)
        sigaddset(&passed, group_signals[i]);
    for (size_t i = 0; i < COUNT_OF(process_signals); i++)
        sigaddset(&passed, process_signals[i]);
    sigprocmask(SIG_BLOCK, &passed, NULL);
    job->signals = signalfd(-1, &passed, SFD_CLOEXEC | SFD_NONBLOCK);
    job->jail_group = job->foreground = getpgid(init);
    if (job->signals < 0 || job->jail_group < 0)
        return fail_errno(err, "cannot pass signals on to the jail");
    job->channel = channel;

    /* In a pipeline the terminal may be a pager's; the jail then gets it when it first asks. */
    job->jail_wants_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    lend_terminal(job);
    return true;
}

static void signal_jail(const struct job *job, int number)
{
    bool whole_group = false;
    for (size_t i = 0; i < COUNT_OF(group_signals); i++)
        whole_group |= number == group_signals[i];
    channel_send(job->channel, whole_group ? MESSAGE_SIGNAL_GROUP : MESSAGE_SIGNAL_WORKLOAD, number,
                 -1);
}

static void resume(struct job *job)
{
    job->stop_was_asked_for = job->stop_is_for_all = false;
    lend_terminal(job);
    signal_jail(job, SIGCONT);
}

static bool is_terminal_access(int number)
{
    return number == SIGTTIN || number == SIGTTOU;
}

static void pass_signal(struct job *job, int number, bool from_terminal)
{
    if (number == SIGUSR1) {
        job->reload.wake(job->reload.owner);
    } else if (number == SIGCONT) {
        resume(job);
    } else if (is_terminal_access(number) && from_terminal && job->terminal_is_lent) {
        /* A neighbour in the pipeline wants the terminal back. */
        reclaim_terminal(job);
        job->jail_wants_terminal = false;
        kill(0, SIGCONT);
    } else {
        job->saw_interrupt |= number == SIGINT && from_terminal;
        job->stop_was_asked_for |= number == SIGTSTP || is_terminal_access(number);
        signal_jail(job, number);
    }
}

void job_pass_signals(struct job *job)
{
    struct signalfd_siginfo info;
    while (read(job->signals, &info, sizeof info) == sizeof info)
        if (info.ssi_pid != (uint32_t)getpid())
            pass_signal(job, (int)info.ssi_signo, info.ssi_code == SI_KERNEL);
}

bool job_on_terminal_wanted(struct job *job)
{
    job->jail_wants_terminal = true;
    job->was_continued = false;
    if (!job->terminal_is_lent && !in_foreground(job))
        return false;
    resume(job);
    job->was_continued = true;
    return true;
}

void job_on_terminal_signal(struct job *job, int number)
{
    if (is_terminal_access(number)) {
        job->stop_is_for_all = !job_on_terminal_wanted(job);
    } else if (number == SIGTSTP) {
        job->stop_is_for_all = true;
    } else {
        /* A script that called sandy-net would have had this key too. */
        job->saw_interrupt |= number == SIGINT;
        kill(0, number);
    }
}

/* False if the kernel ignored the stop, as it does when no shell could ever continue the job. */
static bool stop_self(const struct job *job, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    kill(job->stop_is_for_all ? 0 : getpid(), number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);

    sigemptyset(&set);
    sigaddset(&set, SIGCONT);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGCONT;
}

void job_on_stop(struct job *job, int number)
{
    if (job->terminal < 0 && !job->stop_was_asked_for)
        return;
    /* A second SIGCONT, coming late, would undo a Ctrl-Z. */
    bool is_stale = job->was_continued;
    bool wants_terminal = is_terminal_access(number) && !job->stop_was_asked_for;
    bool is_settled =
        wants_terminal && (is_stale || (!job->terminal_is_lent && job_on_terminal_wanted(job)));
    job->was_continued = false;
    if (is_settled)
        return;
    reclaim_terminal(job);
    job->stop_is_for_all &= number != SIGSTOP;
    if (!stop_self(job, number) && is_terminal_access(number))
        signal_jail(job, SIGHUP); /* or it would ask for the terminal for ever */
    resume(job);
}

bool job_may_have_lost_terminal(const struct job *job)
{
    return job->terminal >= 0 && !in_foreground(job);
}

void job_close(struct job *job)
{
    pid_t foreground = job->signals >= 0 && job->terminal >= 0 ? tcgetpgrp(job->terminal) : 0;
    if (foreground > 1 && kill(-foreground, 0) < 0 && errno == ESRCH)
        tcsetpgrp(job->terminal, getpgrp());
    fd_close(&job->signals);
    fd_close(&job->terminal);
}
