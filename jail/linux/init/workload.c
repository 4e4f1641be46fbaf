#include "jail/linux/init/workload.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/command.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Noreturn void give_up(const char *what)
{
    notice("cannot %s: %s", what, strerror(errno));
    _exit(EXIT_REFUSED);
}

bool workload_settle(const struct init_plan *plan, const struct kept_fds *kept, struct error *err)
{
    if (syscall(SYS_close_range, STANDARD_STREAMS, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return fail_errno(err, "cannot close the command's other descriptors");
    if (!limits_enter(&plan->settings.limits, plan->settings.guards_sockets))
        return fail_errno(err, "cannot apply the limits");
    if (!kept_fds_install(kept))
        return fail_errno(err, "cannot pass the command its descriptors");
    if (plan->settings.ignores_children)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &plan->settings.user_mask, NULL);
    environ = plan->environment.items;
    command_use_runtime(&plan->wasi);
    return true;
}

bool workload_become_readable(const struct init_plan *plan, int kept, struct error *err)
{
    int first = LARGER(kept + 1, STANDARD_STREAMS);
    return !plan->settings.is_adopted ||
           ((kept <= STANDARD_STREAMS ||
             syscall(SYS_close_range, STANDARD_STREAMS, kept - 1, 0) == 0) &&
            syscall(SYS_close_range, first, ~0U, 0) == 0 && prctl(PR_SET_DUMPABLE, 1UL) == 0) ||
           fail_errno(err, "cannot let the file guard read the command");
}

static _Noreturn void become_workload(const struct init_plan *plan, int go)
{
    char byte;
    if (getppid() != 1) /* no process namespace will end with init */
        prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
    ssize_t length = read(go, &byte, 1);
    if (length < 0)
        give_up("wait for the launch");
    if (length == 0)
        _exit(EXIT_REFUSED);
    if (!streams_install(plan->settings.streams))
        give_up("set up the command's streams");
    struct error err;
    if (workload_settle(plan, &plan->kept, &err) && workload_become_readable(plan, -1, &err))
        command_replace_process(plan->command.items);
    notice("%s", err.text);
    _exit(EXIT_REFUSED);
}

bool workload_prepare(const struct init_plan *plan, struct workload *workload, struct error *err)
{
    /* Init must lead: as a member of a group named after another process, it could never exit. */
    if (getpgrp() != getpid() && setpgid(0, 0) < 0)
        return fail_errno(err, "cannot give the jail its own process group");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(err, "cannot prepare the command's process");
    AUTO_CLOSE int waiting_end = ends[0];
    *workload = (struct workload){.pid = fork(), .go = ends[1]};
    if (workload->pid == 0) {
        fd_close(&workload->go);
        become_workload(plan, waiting_end);
    }
    return workload->pid > 0 ? true : fail_errno(err, "cannot start the command's process");
}
