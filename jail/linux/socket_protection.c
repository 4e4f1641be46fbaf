#include "jail/linux/socket_protection.h"

#include "base/fd.h"
#include "jail/jail.h"
#include "jail/linux/filter.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool try_calls(const void *unused, struct error *err)
{
    (void)unused;
    AUTO_CLOSE int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    AUTO_CLOSE int copy = self < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, self, self, 0);
    if (copy < 0)
        return fail_errno(err, "cannot use pidfd_getfd");
    if (process_vm_readv(getpid(), NULL, 0, NULL, 0, 0) < 0 ||
        process_vm_writev(getpid(), NULL, 0, NULL, 0, 0) < 0)
        return fail_errno(err, "cannot use process_vm_readv and process_vm_writev");
    return (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
            confine_report_calls(true) >= 0) ||
           fail_errno(err, "cannot get a seccomp listener");
}

bool socket_guard_is_possible(struct error *err)
{
    /* Without this flag, a signal could make the caller repeat a send that init has made. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                SECCOMP_FILTER_FLAG_NEW_LISTENER | FILTER_WAIT_KILLABLE, NULL) < 0 &&
        errno == EINVAL)
        return fail(err, "the kernel is older than Linux 5.19");
    AUTO_BUFFER struct buffer scope = {0};
    if (file_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", &scope) &&
        span_starts_nocase(buffer_span(&scope), "3"))
        return fail(err, "kernel.yama.ptrace_scope is 3");
    /* Only an outer filter can refuse those calls, or hold the one listener. */
    return prctl(PR_GET_SECCOMP) == 0 || probe_in_child(try_calls, NULL, err);
}

enum socket_protection socket_protection(struct error *lack)
{
    static bool is_known;
    static enum socket_protection chosen;
    static struct error reason;
    if (!is_known)
        chosen = landlock_version() >= LANDLOCK_WITH_SOCKETS ? SOCKETS_BY_LANDLOCK
                 : socket_guard_is_possible(&reason)         ? SOCKETS_BY_GUARD
                                                             : SOCKETS_BY_MASKS;
    is_known = true;
    if (lack)
        *lack = reason;
    return chosen;
}
