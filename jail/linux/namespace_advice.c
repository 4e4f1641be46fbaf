#include "jail/linux/namespace_advice.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>

static bool setting_is(const char *path, const char *value)
{
    AUTO_BUFFER struct buffer content = {0};
    return file_read(AT_FDCWD, path, &content) &&
           span_equals(span_trim(buffer_span(&content)), value);
}

bool advice_apparmor_restricts(void)
{
    return setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1");
}

bool advice_namespaces_are_off(void)
{
    return setting_is("/proc/sys/user/max_user_namespaces", "0");
}

static const char *namespace_advice(int code)
{
    if (code == ENOSYS)
        return "This kernel lacks a call that the jail needs. sandy-net needs Linux 5.12 or later.";
    if (code == ENOSPC || advice_namespaces_are_off())
        return "A limit on namespaces is reached or set to zero. See `sysctl user`, and raise it,"
               " for example: sudo sysctl user.max_user_namespaces=15000";
    if (code != EPERM && code != EACCES)
        return NULL;
    if (advice_apparmor_restricts())
        return "AppArmor restricts user namespaces here, as Ubuntu 24.04 does. " APPARMOR_ADVICE;
    if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0"))
        return "User namespaces are turned off here. Turn them on:"
               " sudo sysctl kernel.unprivileged_userns_clone=1";
    if (prctl(PR_GET_SECCOMP) > 0)
        return "A seccomp filter is in force, probably that of a container or another jail. Run "
               "outside it. " CONTAINER_ADVICE;
    return "sandy-net needs unprivileged user namespaces; a security module or a chroot may be"
           " forbidding them. `unshare -Urmn true` shows whether they work.";
}

void advise_on_namespaces(struct error *err)
{
    const char *advice = namespace_advice(err->code);
    if (advice)
        error_advise(err, "%s", advice);
    if (advice && err->code != ENOSYS)
        error_advise(err, "Or run in a container instead: --backend docker --image NAME");
}

void advise_on_proc(struct error *err)
{
    if (err->code != EPERM)
        return;
    err->code = 0; /* explained: no further advice applies */
    advise_on_masked_proc(err);
}

void advise_on_masked_proc(struct error *err)
{
    error_advise(err, "Parts of /proc are masked here, as in most containers, and then the kernel"
                      " refuses a new one. Give Docker --security-opt systempaths=unconfined, or"
                      " Podman --security-opt unmask=ALL.");
}
