#include "jail/linux/confine.h"

#include "jail/linux/landlock.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "seccomp_filters.h"

/* The empty bounding set and the locked bits keep uid 0 from regaining anything at exec. */
static bool drop_capabilities(void)
{
    if (prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED) < 0)
        return false;
    unsigned long capability = 0;
    while (prctl(PR_CAPBSET_DROP, capability) == 0)
        capability++;
    if (errno != EINVAL || capability <= CAP_AUDIT_READ)
        return false;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0;
}

static int load_filter(const struct sock_filter *filter, size_t count, unsigned long flags)
{
    struct sock_fprog program = {(unsigned short)count, (struct sock_filter *)filter};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

bool confine_calls(void)
{
    return load_filter(jail_filter, COUNT_OF(jail_filter), 0) == 0;
}

bool confine_memory(struct error *err)
{
    return prctl(PR_SET_DUMPABLE, 0UL) == 0 || fail_errno(err, "cannot shield the supervisor");
}

bool confine_supervisor(struct error *err)
{
    return (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
            load_filter(supervisor_filter, COUNT_OF(supervisor_filter),
                        SECCOMP_FILTER_FLAG_TSYNC) == 0) ||
           fail_errno(err, "cannot confine the supervisor");
}

bool confine_for_terminal(void)
{
    return landlock_version() >= LANDLOCK_WITH_SCOPES ||
           load_filter(no_async_filter, COUNT_OF(no_async_filter), 0) == 0;
}

bool confine_self(const struct view *view, bool has_terminal, struct error *err)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) < 0 || !drop_capabilities())
        return fail_errno(err, "cannot drop privileges");
    if (!landlock_confine(landlock_version(), view, err))
        return false;
    if (!confine_calls() || (has_terminal && !confine_for_terminal()))
        return fail_errno(err, "cannot load the seccomp filter");
    return true;
}

int confine_report_writes(void)
{
    /* Linux 5.19: once the listener has a call, a signal no longer makes that fail with EINTR. */
    const unsigned long wait_killable = 1UL << 5;
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    int listener = load_filter(reporting_filter, COUNT_OF(reporting_filter), flags | wait_killable);
    return listener < 0 && errno == EINVAL
               ? load_filter(reporting_filter, COUNT_OF(reporting_filter), flags)
               : listener;
}
